// Package scaffold writes a first cluster file from a few answers and from what the cloud offers.
//
// Flags and a terminal's form answer the same Questions, so both are checked alike.
package scaffold

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"kubestead/api"
	"kubestead/internal/openstack"
	"kubestead/internal/suggest"
)

// Answers are as the user typed them. One that is empty is still open.
type Answers struct {
	Name, Image, ExternalNetwork, Subnets string
	ControlPlanes, Flavor                 string
	Workers, WorkerFlavor                 string
	AllowAPI, AllowSSH                    string
}

// Question is something that the file needs to know.
type Question struct {
	// Flag answers it from the command line.
	Flag, Title, Help string
	Answer            *string
	// Choices, if there are any, are all the valid answers.
	Choices []Choice
	// Suggested is what a form starts with.
	Suggested string
	// Optional says that it need not be asked: Suggested will do.
	Optional bool
	// Moot, if set, says that an earlier answer has made it pointless.
	Moot func() bool

	check func(string) error
}

// everyone is the answer that leaves a port open to the world.
const everyone = "everyone"

// Questions returns them in the order of asking, each pointing into a.
func Questions(offer openstack.Offer, a *Answers) []Question {
	const ranges = `addresses or ranges, such as 198.51.100.0/24, separated by commas, or "` + everyone + `"`
	checkAllowed := func(answer string) error { _, err := allowed(answer); return err }
	network := Question{
		Flag: "external-network", Title: "External network", Help: "for the router and the floating IPs",
		Answer: &a.ExternalNetwork, Choices: networkChoices(offer), Moot: func() bool { return a.Subnets != "" && a.ExternalNetwork == "" },
	}
	if len(network.Choices) == 0 && a.ExternalNetwork == "" {
		network = Question{
			Flag: "subnet", Title: "Subnet for the nodes", Help: "the name or ID of an existing subnet, since the cloud has no external network",
			Answer: &a.Subnets, check: func(string) error { return nil },
		}
	}
	questions := []Question{
		{Flag: "name", Title: "Name of the cluster", Help: "a-z, 0-9 and hyphens", Answer: &a.Name, check: checkName},
		{
			Flag: "image", Title: "Image", Help: "a cloud image of Ubuntu, Debian, Rocky or Alma",
			Answer: &a.Image, Choices: imageChoices(offer), Suggested: suggestedImage(offer),
		},
		network,
		{
			Flag: "control-planes", Title: "Control-plane nodes", Answer: &a.ControlPlanes, Suggested: "3", Optional: true,
			Choices: []Choice{{Value: "1", Note: "survives no failure"}, {Value: "3", Note: "survives one"}, {Value: "5", Note: "survives two"}, {Value: "7", Note: "survives three"}},
		},
		{
			Flag: "flavor", Title: "Flavor of the control plane", Help: "it needs at least 2 vCPUs and 2 GiB",
			Answer: &a.Flavor, Choices: flavorChoices(offer), Suggested: suggestedFlavor(offer),
		},
		{
			Flag: "workers", Title: "Workers", Help: "with none, pods run on the control plane",
			Answer: &a.Workers, Suggested: "2", Optional: true, check: checkWorkers,
		},
		{
			Flag: "worker-flavor", Title: "Flavor of the workers", Answer: &a.WorkerFlavor, Optional: true,
			Choices: append([]Choice{{Value: sameFlavor}}, flavorChoices(offer)...), Suggested: sameFlavor,
			Moot: func() bool { return a.Workers == "0" },
		},
		{Flag: "allow-api", Title: "Who may reach the Kubernetes API?", Help: ranges, Answer: &a.AllowAPI, check: checkAllowed},
		{Flag: "allow-ssh", Title: "Who may reach SSH?", Help: ranges, Answer: &a.AllowSSH, check: checkAllowed},
	}
	for i, q := range questions {
		if len(q.Choices) == 1 {
			questions[i].Suggested, questions[i].Optional = q.Choices[0].Value, true
		}
	}
	return questions
}

// CloudQuestion comes before the others where clouds.yaml has several entries.
func CloudQuestion(clouds []string, answer *string) Question {
	q := Question{Flag: "cloud", Title: "Cloud", Help: "an entry of clouds.yaml", Answer: answer}
	for _, name := range clouds {
		q.Choices = append(q.Choices, Choice{Value: name})
	}
	return q
}

// sameFlavor gives the workers the flavor of the control plane.
const sameFlavor = "as the control plane"

// Check judges an answer.
func (q Question) Check(answer string) error {
	switch {
	case strings.TrimSpace(answer) == "":
		return errors.New("an answer is needed")
	case q.check != nil:
		return q.check(answer)
	}
	_, err := q.choose(answer)
	return err
}

func (q Question) choose(answer string) (Choice, error) {
	var matches []Choice
	var values []string
	for _, c := range q.Choices {
		if c.Value == answer || c.id == answer {
			return c, nil
		} else if c.name == answer {
			matches = append(matches, c)
		}
		values = append(values, c.Value)
	}
	switch len(matches) {
	case 0:
		return Choice{}, fmt.Errorf("%q is not among the choices: %s%s", answer, list(q.Choices), suggest.Hint(answer, values))
	case 1:
		return matches[0], nil
	}
	return Choice{}, fmt.Errorf("several are named %q; give an ID: %s", answer, list(matches))
}

// Open returns the questions without an answer. Its error lists the answers that are wrong, and
// the questions that the cloud has no choice for.
func Open(questions []Question) ([]Question, error) {
	var open []Question
	var wrong []error
	for _, q := range questions {
		switch {
		case q.check == nil && len(q.Choices) == 0:
			wrong = append(wrong, fmt.Errorf("--%s: the cloud offers none to this project", q.Flag))
		case *q.Answer == "" && (q.Moot == nil || !q.Moot()):
			open = append(open, q)
		case *q.Answer != "":
			if err := q.Check(*q.Answer); err != nil {
				wrong = append(wrong, fmt.Errorf("--%s: %w", q.Flag, err))
			}
		}
	}
	return open, errors.Join(wrong...)
}

// Assume answers the optional questions for a user who cannot be asked. Its error names the flags for the others.
func Assume(open []Question) error {
	var missing []error
	for _, q := range open {
		switch {
		case q.Optional:
			*q.Answer = q.Suggested
		case len(q.Choices) > 0:
			missing = append(missing, fmt.Errorf("--%s is needed without a terminal; the choices are %s", q.Flag, list(q.Choices)))
		default:
			missing = append(missing, fmt.Errorf("--%s is needed without a terminal: %s", q.Flag, q.Help))
		}
	}
	return errors.Join(missing...)
}

// problemAt returns what validation says about one field of a cluster that is otherwise incomplete.
func problemAt(c api.Cluster, path string) error {
	c.Default()
	for _, p := range c.Validate() {
		if strings.HasPrefix(p.Path, path) {
			return errors.New(p.Message)
		}
	}
	return nil
}

func checkName(name string) error {
	return problemAt(api.Cluster{Metadata: api.Metadata{Name: name}}, "metadata.name")
}

// mostWorkers, with the largest control plane, fit the default range of the pods.
const mostWorkers = 249

func checkWorkers(answer string) error {
	if n, err := strconv.Atoi(answer); err != nil || n < 0 || n > mostWorkers {
		return fmt.Errorf("%q is not a number from 0 to %d; for more, set count and network.pods in the file", answer, mostWorkers)
	}
	return nil
}

// allowed reads who may reach a port. Nil means everyone.
func allowed(answer string) ([]netip.Prefix, error) {
	if strings.EqualFold(strings.TrimSpace(answer), everyone) {
		return nil, nil
	}
	ranges := []netip.Prefix{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		if addr, err := netip.ParseAddr(word); err == nil {
			word = netip.PrefixFrom(addr, addr.BitLen()).String()
		}
		r, err := api.ParseRange(word)
		if err != nil {
			return nil, fmt.Errorf("%w%s", err, suggest.Hint(word, []string{everyone}))
		}
		if !slices.Contains(ranges, r) {
			ranges = append(ranges, r)
		}
	}
	return ranges, problemAt(api.Cluster{Spec: api.Spec{API: api.API{AllowedCIDRs: ranges}}}, "api.allowedCIDRs")
}
