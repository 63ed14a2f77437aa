{{/* Takes whether the webhook is for harmless updates or for all other requests. */}}
{{- define "zonewarden.ifHarmless" -}}
- name: {{ . | ternary "harmless" "not-harmless" }}
  expression: |-
    {{ . | ternary "" "!" }}({{ include "zonewarden.cel.harmless" . | indent 4 | trim }})
{{- end }}

{{/*
True for an update that can hold no new fault and forge no weights, so that it may pass while no replica is up. Such an
update leaves alone all that we check, or only drops the balancer's additions, as an apply of the user's manifest does.
It may change a subset's labels or remove a subset, as Argo Rollouts does. The rows name other zones for new pods.

CEL has no variables here, so `[value].all(name, ...)` stands for one. A rule too large for CEL's cost budget passes only
if its spec is the same.
*/}}
{{- define "zonewarden.cel.harmless" -}}
oldObject != null && has(object.spec) && has(oldObject.spec) &&
[oldObject.metadata.?annotations[?'zonewarden.io/weights'].orValue('')].all(mark,
[object.metadata.?annotations[?'zonewarden.io/weights'].orValue('')].all(newMark,
  newMark in [mark, ''] &&
  object.metadata.?labels[?'zonewarden.io/balance'] == oldObject.metadata.?labels[?'zonewarden.io/balance'] &&
  object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
  {{ include "zonewarden.cel.sameAnnotations" . }} &&
  (newMark == mark && object.spec == oldObject.spec ||
    ['host', 'exportTo', 'workloadSelector'].all(key, object.spec[?key] == oldObject.spec[?key]) &&
    [object.spec.?subsets.orValue([])].all(subsets,
    [oldObject.spec.?subsets.orValue([])].all(oldSubsets,
      size(oldSubsets) <= 100 && size(subsets) <= size(oldSubsets) &&
      subsets.all(subset, oldSubsets.exists(old, old.?name == subset.?name)) &&
      ([[object.spec, oldObject.spec]] +
        subsets.map(subset, [subset, oldSubsets.filter(old, old.?name == subset.?name)[0]])).all(pair,
      [pair[0].?trafficPolicy.orValue({})].all(policy,
      [pair[1].?trafficPolicy.orValue({})].all(oldPolicy,
        {{- include "zonewarden.cel.harmlessPolicy" . | nindent 8 }}
      ))))))))
{{- end }}

{{/* Those of our annotations that users write. The health annotation is ours, and can only be dropped. */}}
{{- define "zonewarden.cel.sameAnnotations" -}}
[object.metadata.?annotations.orValue({})].all(new, [oldObject.metadata.?annotations.orValue({})].all(old,
    size(new) + size(old) <= 1000 &&
    new.all(key, !key.startsWith('zonewarden.io/') || new[?key] == old[?key]) &&
    old.all(key, !key.startsWith('zonewarden.io/') || key in new || key in ['zonewarden.io/weights', 'zonewarden.io/health'])))
{{- end }}

{{/* Compares policy with oldPolicy, and each port entry with its old self. Only a subset can hold entries of ours. */}}
{{- define "zonewarden.cel.harmlessPolicy" -}}
[policy.?portLevelSettings.orValue([])].all(ports,
[oldPolicy.?portLevelSettings.orValue([])].all(oldPorts,
  size(oldPorts) <= 16 && size(ports) <= size(oldPorts) &&
  ports.all(entry, oldPorts.exists(old, old.?port == entry.?port)) &&
  (oldPorts.all(old, ports.exists(entry, old.?port == entry.?port)) || has(pair[0].name) && mark.contains('portEntry')) &&
  ([[policy, oldPolicy]] + ports.map(entry, [entry, oldPorts.filter(old, old.?port == entry.?port)[0]])).all(blocks,
    ['outlierDetection', 'tunnel', 'proxyProtocol', 'retryBudget'].all(key, blocks[0][?key] == blocks[1][?key]) &&
    (['tls', 'connectionPool'].all(key, blocks[0][?key] == blocks[1][?key]) || !mark.contains('portEntry')) &&
    [blocks[0].?loadBalancer.orValue({})].all(balancer,
    [blocks[1].?loadBalancer.orValue({})].all(oldBalancer,
      {{- include "zonewarden.cel.harmlessBalancer" . | nindent 6 }}
    )))))
{{- end }}

{{/* In a rule with a mark, a loadBalancer may lose fields, unless it was what turned locality off. Weights go with their mark. */}}
{{- define "zonewarden.cel.harmlessBalancer" -}}
[balancer.?localityLbSetting.orValue({})].all(setting,
[oldBalancer.?localityLbSetting.orValue({})].all(oldSetting,
  (newMark == mark || !has(setting.distribute) && !('zonewarden.io/balanced' in setting.?failoverPriority.orValue([]))) &&
  (balancer == oldBalancer ||
    mark != '' && oldSetting.?enabled.orValue(true) && oldBalancer.?simple.orValue('') != 'PASSTHROUGH' &&
    balancer.all(key, key == 'localityLbSetting' || balancer[?key] == oldBalancer[?key]) &&
    setting.all(key, setting[?key] == oldSetting[?key]))))
{{- end }}
