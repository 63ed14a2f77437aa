// Command generate writes the manual's page of rules to the file that it is given.
package main

import (
	"context"
	"log"
	"os"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/rules"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FILE")
	}
	page, err := rules.Markdown(context.Background())
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(page), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
