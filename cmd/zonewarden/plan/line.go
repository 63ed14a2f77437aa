package plan

import (
	"encoding/json"
	"io"
	"math"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// line is a contract: scripts read it.
type line struct {
	Mode         solver.Mode    `json:"mode"`
	Distribute   []locality.Row `json:"distribute"`
	LocalPercent float64        `json:"localPercent"`
	HottestLoad  float64        `json:"hottestLoad"`
}

func printJSON(out io.Writer, _ int, _ solver.Problem, plan solver.Plan) error {
	return json.NewEncoder(out).Encode(line{
		Mode:         plan.Mode,
		Distribute:   append([]locality.Row{}, plan.Distribute...),
		LocalPercent: sixDecimals(plan.LocalPercent),
		HottestLoad:  sixDecimals(plan.HottestLoad),
	})
}

// sixDecimals keeps a load of 1.2 from printing as 1.2000000000000002, which reads as past the cap.
func sixDecimals(x float64) float64 {
	return math.Round(x*1e6) / 1e6
}
