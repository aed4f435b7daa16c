package cli

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kubestead/internal/formats"
)

const checkout = "../.."

// manual returns each page, by its path in the checkout.
func manual(t *testing.T) map[string]string {
	names, _ := fs.Glob(os.DirFS(checkout), "docs/*.md")
	pages := map[string]string{}
	for _, name := range append(names, "README.md", "CHANGELOG.md") {
		text, err := os.ReadFile(path.Join(checkout, name))
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(text)
	}
	return pages
}

// matches returns the first group of each.
func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func blocks(language, page string) []string { return matches("(?s)```"+language+"\n(.*?)```", page) }

func TestTheManualsCommandsExist(t *testing.T) {
	checked := 0
	for name, page := range manual(t) {
		t.Run(name, func(t *testing.T) {
			for _, line := range slices.Concat(matches(`(?m)^    (kubestead .*)`, page), matches(`(?m)^(kubestead .*)`, strings.Join(blocks("sh", page), ""))) {
				checkCommandLine(t, line)
				checked++
			}
		})
	}
	if checked < 20 {
		t.Errorf("only %d commands were found", checked)
	}
}

func TestTheManualsFilesAreValid(t *testing.T) {
	pages, checked := manual(t), 0
	smallest := blocks("yaml", pages["README.md"])[0]
	for name, page := range pages {
		for _, block := range blocks("yaml", page) {
			source := formats.Source{File: name, Text: block}
			switch {
			case regexp.MustCompile(`^(- |clouds:|installConfigOverrides:)`).MatchString(block): // a play, a clouds.yaml or part of a SiteConfig
				continue
			case strings.HasPrefix(block, "apiVersion:"):
			case strings.Contains(block, "hosts:"): // the patch of an install-config without machines
				source = formats.Source{File: name, Text: "{apiVersion: v1, baseDomain: example.com, metadata: {name: a}, platform: {none: {}}}", Patch: "-"}
			case strings.HasPrefix(block, "spec:"):
				source.Text, source.Patch = smallest, "-"
			default:
				source.Text, source.Patch, block = smallest, "-", "spec:"+strings.ReplaceAll("\n"+block, "\n", "\n  ")
			}
			source.Stdin = strings.NewReader(block)
			file, err := formats.Read(source)
			if err == nil {
				drafts, failure := file.Drafts()
				if v := verdictOn(drafts, failure); !v.Valid {
					err = v.Problems
				}
			}
			if checked++; err != nil {
				t.Errorf("%s: %v, in:\n%s", name, err, block)
			}
		}
	}
	if checked < 10 {
		t.Errorf("only %d files were found", checked)
	}
}

// The simulator boots nothing, so the commands that need nodes are left to the tests in e2e.
func TestTheFirstClustersPageRuns(t *testing.T) {
	lines := matches(`(?m)^kubestead ([^>\n]*)`, strings.Join(blocks("sh", manual(t)["docs/first-cluster.md"]), ""))
	newcomer(t)
	t.Setenv("OS_CLOUD", "sandbox")
	for _, line := range lines {
		switch command, _, _ := strings.Cut(line, " "); command {
		case "kubeconfig", "status", "ssh":
		case "apply":
			expectOutput(t, 0, line+" --yes --until infrastructure", "demo-workers-2")
		case "destroy":
			expectOutput(t, 0, line+" --yes", "demo is gone")
		default:
			expectOutput(t, 0, line)
		}
	}
	expectOutput(t, 0, "validate", "demo is valid")
	expectOutput(t, 0, "list", "no clusters")
}
