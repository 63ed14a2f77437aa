// Command bench times the real binary beside its peers, and prints Markdown tables. It needs Linux.
// docs/performance.md gives the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/prometheus/procfs"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/test/install"
)

// suite prints some tables. Its parts can be run alone, as "suite/part".
type suite struct {
	name  string
	parts []string
	run   func(context.Context, *bench) error
}

var suites = []suite{
	{"reviews", []string{"cpu", "p99", "apply"}, reviewsSuite},
	{"cli", []string{"check", "files", "growth", "cluster"}, cliSuite},
	{"report", nil, reportSuite},
	{"solver", nil, solverSuite},
	{"scale", nil, scaleSuite},
	{"label", nil, labelSuite},
	{"drain", nil, drainSuite},
	{"health", []string{"calls", "noise", "queries"}, healthSuite},
	{"placement", []string{"even", "scheduler"}, placementSuite},
	{"calm", []string{"loss", "hang", "rollout", "jitter"}, calmSuite},
}

// options are the flags.
type options struct {
	quick bool
	// only selects reviews by name.
	only         *regexp.Regexp
	extraReviews []string
	saveDir      string
}

func main() {
	log.SetFlags(0)
	ctrllog.SetLogger(logr.Discard())
	var o options
	flag.BoolVar(&o.quick, "quick", false, "use small inputs and few rounds: enough to see that it works, not to quote")
	flag.StringVar(&o.saveDir, "save", "", "write the captured reviews into this `folder`")
	flag.Func("only", "time only the reviews whose name matches this `regexp`", func(text string) (err error) {
		o.only, err = regexp.Compile(text)
		return err
	})
	flag.Func("review", "also time the AdmissionReviews in the JSON files that match this `glob`; may be repeated", func(glob string) error {
		files, err := filepath.Glob(glob)
		if err == nil && len(files) == 0 {
			return os.ErrNotExist
		}
		o.extraReviews = append(o.extraReviews, files...)
		return err
	})
	flag.Usage = func() {
		log.Printf("Usage: bench [flags] [suite...]\n\nSuites: %s\n\nFlags:", strings.Join(selectors(), " "))
		flag.PrintDefaults()
	}
	// Flags may follow suites.
	var selected []string
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) {
		if selected = append(selected, flag.Arg(0)); !slices.Contains(selectors(), flag.Arg(0)) {
			log.Fatalf("bench: %q is none of %s", flag.Arg(0), strings.Join(selectors(), " "))
		}
	}
	if err := run(o, selected); err != nil {
		log.Fatal("bench: ", err)
	}
}

func selectors() []string {
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
		for _, part := range s.parts {
			names = append(names, s.name+"/"+part)
		}
	}
	return names
}

func run(o options, selected []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := printMachine(o); err != nil {
		return err
	}
	binary, err := install.Binary()
	if err != nil {
		return err
	}
	for _, s := range suites {
		whole := len(selected) == 0 || slices.Contains(selected, s.name)
		parts := slices.DeleteFunc(slices.Clone(s.parts), func(part string) bool {
			return !whole && !slices.Contains(selected, s.name+"/"+part)
		})
		if !whole && len(parts) == 0 {
			continue
		}
		b := &bench{options: o, binary: binary, parts: parts}
		if err := b.run(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func printMachine(o options) error {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return fmt.Errorf("the benchmarks need Linux: %w", err)
	}
	processors, err := proc.CPUInfo()
	if err != nil {
		return err
	}
	fmt.Printf("%s, %d cores, %s/%s, %s.\n", processors[0].ModelName, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	if o.quick {
		fmt.Println("This is a quick run: the targets are set for the full one.")
	}
	return nil
}
