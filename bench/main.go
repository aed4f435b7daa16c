// Bench runs kubestead and its peers in turn, and compares their times. docs/performance.md describes the cases.
//
// Each script in cases/ prints a line of "CASE ours|peer SECONDS" for each thing that it has timed.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const outDir = "bench/out"

// suite is work that yields the samples of one or more cases, since they share a cluster or a cloud.
type suite struct {
	cases []string
	// runs make one round. Each is a command.
	runs  [][]string
	onLab bool
}

func suites() []suite {
	bothSides := func(command ...string) [][]string {
		return [][]string{append(slices.Clone(command), "ours"), append(slices.Clone(command), "peer")}
	}
	inSandbox := func(flags, script string) []string {
		return slices.Concat([]string{"bin/kubestead-sandbox", "run"}, strings.Fields(flags), []string{"--", "bench/cases/" + script})
	}
	const ready = " --host-image debian-12-kube"
	return []suite{
		{cases: []string{"commands"}, runs: [][]string{{"bench/cases/commands.sh"}}},
		{cases: []string{"bringup"}, runs: bothSides(inSandbox("--hosts 6"+ready, "bringup.sh")...)},
		{cases: []string{"create"}, runs: bothSides(inSandbox("", "create.sh")...)},
		{cases: []string{"add-worker"}, runs: [][]string{inSandbox("", "add-worker.sh")}},
		{cases: []string{"upgrade"}, runs: bothSides(inSandbox("--kubernetes 1.33,1.34 --hosts 5"+ready, "upgrade.sh")...)},
		{cases: []string{"large"}, runs: [][]string{inSandbox("--hosts 20"+ready, "large.sh")}},
		{cases: []string{"infra", "noop", "destroy"}, runs: bothSides("bench/cases/infra.sh"), onLab: true},
		{cases: []string{"templates"}, runs: [][]string{{"bench/cases/templates.sh"}}, onLab: true},
	}
}

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 3, "how often each side is timed")
	flag.Parse()
	if err := run(flag.Arg(0), *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(only string, rounds int) error {
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(outDir, 0o755); err != nil {
		return err
	}
	// What one suite has measured is not lost to another's failure.
	var all samples
	for _, s := range chosen {
		err = errors.Join(err, s.measure(rounds, &all))
	}
	all.print(os.Stdout)
	return errors.Join(err, all.save(filepath.Join(outDir, "results.json")))
}

func choose(only string) (chosen []suite, _ error) {
	var names []string
	for _, s := range suites() {
		names = append(names, s.cases...)
		switch lacksLab := s.onLab && os.Getenv("KUBESTEAD_TEST_CLOUD") == ""; {
		case only != "" && !slices.Contains(s.cases, only):
		case lacksLab && only != "":
			return nil, fmt.Errorf("%s needs a real cloud: set KUBESTEAD_TEST_CLOUD to an entry of clouds.yaml", only)
		case lacksLab:
			log.Printf("%s: left out, since KUBESTEAD_TEST_CLOUD is not set", strings.Join(s.cases, ", "))
		default:
			chosen = append(chosen, s)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("there is no case %q; there are %s", only, strings.Join(names, ", "))
	}
	return chosen, nil
}

func (s suite) measure(rounds int, into *samples) error {
	transcript, err := os.Create(filepath.Join(outDir, s.cases[0]+".log"))
	if err != nil {
		return err
	}
	defer transcript.Close()
	for round := range rounds {
		for _, args := range s.runs {
			log.Printf("round %d of %d: %s", round+1, rounds, strings.Join(args, " "))
			var printed bytes.Buffer
			command := exec.Command(args[0], args[1:]...)
			command.Stdout, command.Stderr = &printed, transcript
			if err := command.Run(); err != nil {
				return fmt.Errorf("%s: %w; see %s", s.cases[0], err, transcript.Name())
			}
			if err := into.read(printed.String()); err != nil {
				return err
			}
		}
	}
	return nil
}
