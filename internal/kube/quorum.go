package kube

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Member is one of etcd's.
type Member struct {
	ID uint64
	// Name is empty for one that has never started.
	Name    string
	PeerURL string
	Learner bool
	// Healthy says that it answers and has a leader.
	Healthy bool
}

// Membership is all of etcd's members. Its gates are pure, and give their reason.
type Membership []Member

// Quorum is how many of so many voters etcd needs.
func Quorum(voters int) int { return voters/2 + 1 }

func (m Membership) without(name string) Membership {
	return slices.DeleteFunc(slices.Clone(m), func(member Member) bool { return member.Name == name })
}

// count returns the number of voters, and the names of those that are not healthy.
func (m Membership) count() (voters int, sick []string) {
	for _, member := range m {
		if !member.Learner {
			if voters++; !member.Healthy {
				sick = append(sick, member.Name)
			}
		}
	}
	return voters, sick
}

// Voters counts the members that are not learners.
func (m Membership) Voters() int {
	voters, _ := m.count()
	return voters
}

// mayRemove judges the membership that would be left.
func (m Membership) mayRemove(name string) error {
	voters, sick := m.without(name).count()
	switch {
	case voters == 0:
		return errors.New("it is etcd's only member, and holds the only copy of the data")
	case voters-len(sick) < Quorum(voters):
		return fmt.Errorf("without it etcd would need %d of %d members, and %s not healthy", Quorum(voters), voters, areOrIs(sick))
	}
	return nil
}

// MayStop judges a restart. Under three members there is no way without a pause, and one that is sick is no loss.
func (m Membership) MayStop(name string) error {
	voters, sick := m.count()
	others, _ := m.without(name).count()
	if voters < 3 || slices.Contains(sick, name) || others-len(sick) >= Quorum(voters) {
		return nil
	}
	return fmt.Errorf("etcd needs %d of its %d members while this one restarts, and %s not healthy", Quorum(voters), voters, areOrIs(sick))
}

// mayAdd wants all voters well, as etcd itself does: one more raises the quorum.
func (m Membership) mayAdd() error {
	if _, sick := m.count(); len(sick) > 0 {
		return fmt.Errorf("etcd takes no new member while %s not healthy; bring that back, or use `kubestead node replace`", areOrIs(sick))
	}
	return nil
}

func areOrIs(names []string) string {
	if len(names) == 1 {
		return names[0] + " is"
	}
	return strings.Join(names, " and ") + " are"
}
