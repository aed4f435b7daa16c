package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing/fstest"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"kubestead/internal/cli"
)

// companions are the files that go with the program: completions, man pages, the README and the changelog.
func companions(version string, date time.Time) (fstest.MapFS, error) {
	files := fstest.MapFS{}
	var failures []error
	add := func(name string, write func(io.Writer) error) {
		var content bytes.Buffer
		failures = append(failures, write(&content))
		files[name] = &fstest.MapFile{Data: content.Bytes(), Mode: 0o644}
	}
	for _, name := range []string{"README.md", "CHANGELOG.md"} {
		content, err := os.ReadFile(name)
		files[name], failures = &fstest.MapFile{Data: content, Mode: 0o644}, append(failures, err)
	}

	root := cli.Commands()
	add("completions/kubestead.bash", func(w io.Writer) error { return root.GenBashCompletionV2(w, true) })
	add("completions/kubestead.fish", func(w io.Writer) error { return root.GenFishCompletion(w, true) })
	add("completions/kubestead.ps1", root.GenPowerShellCompletionWithDesc)
	add("completions/_kubestead", root.GenZshCompletion)

	var addPages func(*cobra.Command)
	addPages = func(command *cobra.Command) {
		command.DisableAutoGenTag = true
		add("man1/"+strings.ReplaceAll(command.CommandPath(), " ", "-")+".1.gz", func(w io.Writer) error {
			packed := gzip.NewWriter(w)
			header := &doc.GenManHeader{Date: &date, Source: "kubestead " + version, Manual: "kubestead"}
			return errors.Join(doc.GenMan(command, header, packed), packed.Close())
		})
		for _, sub := range command.Commands() {
			if sub.IsAvailableCommand() {
				addPages(sub)
			}
		}
	}
	addPages(root)
	return files, errors.Join(failures...)
}
