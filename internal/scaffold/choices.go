package scaffold

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kubestead/internal/openstack"
)

// Choice is one valid answer.
type Choice struct {
	// Value is what goes into the file: a name, or an ID where the name would not do.
	Value string
	// Note describes it in a few words.
	Note string

	id, name string
}

// byName gives each choice its name as its Value, unless that is shared, or could be taken for a placeholder.
func byName(choices []Choice) []Choice {
	uses := map[string]int{}
	for _, c := range choices {
		uses[c.name]++
	}
	for i, c := range choices {
		choices[i].Value = c.name
		if uses[c.name] > 1 || c.name == "" || strings.ContainsAny(c.name, "<{$") || strconv.Quote(c.name) != `"`+c.name+`"` {
			choices[i].Value, choices[i].Note = c.id, strings.TrimSuffix(strconv.Quote(c.name)+", "+c.Note, ", ")
		}
	}
	return choices
}

// mostListed keeps a message short on a cloud with hundreds of images.
const mostListed = 40

func list(choices []Choice) string {
	var values []string
	for _, c := range choices[:min(len(choices), mostListed)] {
		values = append(values, strconv.Quote(c.Value))
	}
	if more := len(choices) - mostListed; more > 0 {
		values = append(values, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(values, ", ")
}

func imageChoices(offer openstack.Offer) []Choice {
	var choices []Choice
	for _, image := range offer.Images {
		choices = append(choices, Choice{id: image.ID, name: image.Name})
	}
	return byName(choices)
}

// suggestedImage is the last, and so likely the newest, of the first system that we know.
func suggestedImage(offer openstack.Offer) string {
	choices := imageChoices(offer)
	for _, system := range []string{"ubuntu", "debian", "rocky", "alma"} {
		for i, image := range slices.Backward(offer.Images) {
			if strings.Contains(strings.ToLower(image.Distro+" "+image.Name), system) {
				return choices[i].Value
			}
		}
	}
	return ""
}

func networkChoices(offer openstack.Offer) []Choice {
	var choices []Choice
	for _, network := range offer.ExternalNetworks {
		choices = append(choices, Choice{id: network.ID, name: network.Name, Note: strings.Trim(fmt.Sprint(network.Ranges), "[]")})
	}
	return byName(choices)
}

func flavorChoices(offer openstack.Offer) []Choice {
	var choices []Choice
	for _, f := range offer.Flavors {
		disk := fmt.Sprintf("%d GiB disk", f.DiskGiB)
		if f.NeedsVolume {
			disk = "boots from a volume"
		}
		choices = append(choices, Choice{id: f.ID, name: f.Name, Note: fmt.Sprintf("%d vCPU, %.4g GiB RAM, %s", f.VCPUs, float64(f.RAMMiB)/1024, disk)})
	}
	return byName(choices)
}

// suggestedFlavor is the smallest that a control plane has room to spare on.
func suggestedFlavor(offer openstack.Offer) string {
	i := slices.IndexFunc(offer.Flavors, func(f openstack.Flavor) bool { return f.VCPUs >= 2 && f.RAMMiB >= 4000 })
	if i < 0 {
		return ""
	}
	return flavorChoices(offer)[i].Value
}
