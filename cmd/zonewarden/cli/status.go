package cli

import "errors"

// ErrFindings ends the program with status 1 and no message: the findings are already printed.
var ErrFindings = errors.New("findings")
