package policies

import "github.com/zonewarden/zonewarden/cluster"

var meshConfigInvalid = Check{
	ID:      "mesh-config-invalid",
	Default: Warn,
	Summary: "istiod rejects the locality settings in the mesh's ConfigMap, and with them the whole of it.",
	OnlyIn:  "the audit and check",
	onState: checkMeshConfigInvalid,
}

func checkMeshConfigInvalid(s *stateSubject) (found findings) {
	if s.kind != cluster.MeshConfig || s.key != s.state.MeshConfigMap() {
		return nil
	}
	if fault := s.state.MeshFault(); fault != nil {
		found.add(Fault{Subject: fault.Error()}, "data.mesh",
			"%v. istiod rejects all of this configuration and keeps its last good one, or its defaults after a restart.", fault)
	}
	return found
}
