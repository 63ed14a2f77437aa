package report

import (
	"fmt"
	"io"
	"time"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// during runs one stage of the work. If that takes more than a moment, it says what it is doing:
// on one line that it clears again in a terminal, and now and then in a log.
func during(out io.Writer, stage string, work func()) {
	interval, format := 5*time.Second, "%s (%d s)\n"
	live := terminal.PaletteFor(out)
	if live {
		interval, format = time.Second, "\r%s (%d s)"
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	start := time.Now()
	for timer := time.NewTimer(time.Second); ; timer.Reset(interval) {
		select {
		case <-timer.C:
			fmt.Fprintf(out, format, stage, time.Since(start)/time.Second)
		case <-done:
			if live {
				fmt.Fprint(out, "\r\x1b[K")
			}
			return
		}
	}
}
