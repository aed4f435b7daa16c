package openstack

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// played is a round with the members that stay in it.
type played struct {
	round
	staying []member
}

func play(rules turnover, members []member, serials func() int) []played {
	now, staying := rules.first(members, serials)
	rounds := []played{{now, staying}}
	for r := range rules.after(now, staying, serials) {
		last := rounds[len(rounds)-1]
		members = slices.Concat(last.staying, last.added)
		for i := range members {
			members[i].standing = surelyJoined
		}
		rounds = append(rounds, played{r, without(members, r.leaving)})
	}
	return rounds
}

func upToDate(members []member) []member {
	return filter(members, func(m member) bool { return m.outdated == "" })
}

func allJoined(members []member) bool {
	return !slices.ContainsFunc(members, func(m member) bool { return m.standing != surelyJoined })
}

func TestTurnoverAlwaysEndsWellAndSafely(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules := turnover{
			count: rapid.IntRange(0, 7).Draw(t, "count"), domains: rapid.IntRange(1, 3).Draw(t, "domains"), batch: rapid.IntRange(1, 3).Draw(t, "batch"),
			controlPlane: rapid.Bool().Draw(t, "control plane"), oldFirst: rapid.Bool().Draw(t, "old first"),
		}
		if rules.controlPlane {
			rules.count, rules.batch = rules.count|1, 1
		}
		var members []member
		for i := range rapid.IntRange(0, 8).Draw(t, "nodes") {
			m := member{serial: i + 1, domain: rapid.IntRange(0, rules.domains-1).Draw(t, "domain"), standing: standing(rapid.IntRange(0, 2).Draw(t, "standing"))}
			if m.standing != neverJoined {
				m.outdated, m.halfGone = rapid.SampledFrom([]string{"", "flavor"}).Draw(t, "outdated"), rapid.IntRange(0, 9).Draw(t, "marked") == 9
				m.wrecked = m.outdated != "" && rapid.IntRange(0, 9).Draw(t, "wrecked") == 9
			}
			members = append(members, m)
		}
		serial := len(members)
		serials := func() int { serial++; return serial }
		rounds := play(rules, members, serials)
		for _, m := range without(members, slices.Concat(rounds[0].staying, rounds[0].leaving)) {
			if m.standing != neverJoined {
				t.Fatalf("%+v is deleted without leaving", m)
			}
		}
		for _, r := range rounds {
			if r.stuck != nil {
				if !rules.controlPlane || len(r.staying) != 1 {
					t.Fatalf("stuck in %+v", r)
				}
				return
			}
			chosen := filter(r.leaving, func(m member) bool { return !m.halfGone && !m.wrecked })
			switch size := len(r.staying) + len(r.added); {
			case len(chosen) > rules.batch, len(chosen) > 0 && (!allJoined(r.staying) || len(r.added) > 0):
				t.Fatalf("too many leave, or too early: %+v", r)
			case len(chosen) > 0 && size < rules.count-oneIf(rules.oldFirst):
				t.Fatalf("the pool falls short: %+v", r)
			case len(r.added) > 0 && size > rules.count+rules.batch*oneIf(!rules.oldFirst):
				t.Fatalf("the pool grows too far: %+v", r)
			case r.round.staying != len(r.staying):
				t.Fatalf("miscounted: %+v", r)
			case rules.controlPlane && size == 0:
				t.Fatalf("no control plane is left: %+v", r)
			}
		}
		last := rounds[len(rounds)-1]
		if final := slices.Concat(last.staying, last.added); len(final) != rules.count || len(upToDate(final)) != rules.count {
			t.Fatalf("the pool ends as %+v", final)
		}
	})
}

func TestReplacingAndSheddingKeepZonesEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules := turnover{count: rapid.IntRange(1, 9).Draw(t, "count"), domains: rapid.IntRange(1, 4).Draw(t, "domains"), batch: rapid.IntRange(1, 3).Draw(t, "batch")}
		outdated := rapid.SampledFrom([]string{"", "flavor"}).Draw(t, "outdated")
		var members []member
		for i := range rapid.IntRange(1, 9).Draw(t, "nodes") {
			members = append(members, member{serial: i + 1, domain: i % rules.domains, standing: surelyJoined, outdated: outdated})
		}
		serial := len(members)
		rounds := play(rules, members, func() int { serial++; return serial })
		last, sizes := rounds[len(rounds)-1], make([]int, rules.domains)
		for _, m := range slices.Concat(last.staying, last.added) {
			sizes[m.domain]++
		}
		if slices.Max(sizes)-slices.Min(sizes) > 1 {
			t.Fatalf("the zones end with %v", sizes)
		}
	})
}
