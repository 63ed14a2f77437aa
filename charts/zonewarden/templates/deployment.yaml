{{- $ports := include "zonewarden.ports" . | fromJson -}}
{{- $tlsSecret := get (dict "secret" .Values.tls.secretName "certManager" "zonewarden-tls") .Values.tls.mode -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      {{- /* On the host's network a new pod may have to wait for an old one's ports. */}}
      maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}
  selector:
    matchLabels:
      {{- include "zonewarden.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "zonewarden.podLabels" (dict "root" . "component" "server") | nindent 8 }}
      annotations:
        {{- /* The configuration is read once, so a change to it must roll the pods. */}}
        {{- merge (dict "checksum/config" (include "zonewarden.config" . | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "zonewarden.podSpec" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      terminationGracePeriodSeconds: {{ include "zonewarden.seconds" .Values.server.drain | add 30 }}
      topologySpreadConstraints:
        {{- /* Soft, so that both replicas can run in the zone that is left. */}}
        {{- range list .Values.spread.zoneKey .Values.spread.hostKey }}
        - topologyKey: {{ quote . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "zonewarden.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - {{ include "zonewarden.container" . | indent 10 | trim }}
          args:
            - serve
            - --config=/etc/zonewarden/config/config.yaml
            - --webhook-addr=:{{ $ports.webhook }}
            - --metrics-addr=:{{ $ports.metrics }}
            - --health-addr=:{{ $ports.health }}
            - --log-level={{ .Values.logLevel | default "info" }}
            {{- if $tlsSecret }}
            - --cert-dir=/etc/zonewarden/tls
            {{- end }}
          ports:
            {{- range $name, $port := $ports }}
            - name: {{ $name }}
              containerPort: {{ $port }}
            {{- end }}
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - name: config
              mountPath: /etc/zonewarden/config
              readOnly: true
            {{- if $tlsSecret }}
            - name: tls
              mountPath: /etc/zonewarden/tls
              readOnly: true
            {{- end }}
            {{- if .Values.prometheusCredentials.secretName }}
            - name: prometheus
              mountPath: /etc/zonewarden/prometheus
              readOnly: true
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: zonewarden
        {{- with $tlsSecret }}
        - name: tls
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with .Values.prometheusCredentials }}
        {{- if .secretName }}
        - name: prometheus
          secret:
            secretName: {{ quote .secretName }}
            items:
              {{- range $path, $key := dict "token" .tokenKey "ca.crt" .caKey }}
              {{- if $key }}
              - key: {{ quote $key }}
                path: {{ $path }}
              {{- end }}
              {{- end }}
        {{- end }}
        {{- end }}
