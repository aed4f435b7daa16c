package cloudsim

import "cmp"

// Migration says which ways of moving a server a member may use. An administrator may use both.
type Migration struct{ Live, Cold bool }

func mayMigrate(r *request, allowed bool, rule string) error {
	if !allowed && !r.admin() {
		return forbidden("Policy doesn't allow os_compute_api:os-migrate-server:%s to be performed.", rule)
	}
	return nil
}

// move gives a server another host of its zone, if its group allows one.
func (n *nova) move(s *server) {
	to := n.pickHost(s.zone, s.group, s.host)
	if to == nil {
		s.actions[0].Message, s.actions[0].failure = "Error", noValidHost
		return
	}
	s.vacate()
	s.host = to
	s.occupy()
}

// migrateLive is accepted before a host is sought. Without one, the server is ACTIVE again where it was.
func (n *nova) migrateLive(r *request, s *server) error {
	const action = "os-migrateLive"
	if err := cmp.Or(mayMigrate(r, n.cloud.opts.MembersMigrate.Live, "migrate_live"), s.allow(action, "active"), s.idle(action)); err != nil {
		return err
	}
	n.record(s, "live-migration")
	n.begin(s, "migrating", n.cloud.opts.Latency.ServerPower, func() {
		n.move(s)
		n.setState(s, "active", "")
	})
	return nil
}

func (n *nova) migrateCold(r *request, s *server) error {
	if err := cmp.Or(mayMigrate(r, n.cloud.opts.MembersMigrate.Cold, "migrate"), s.allow("migrate", "active", "stopped"), s.idle("migrate")); err != nil {
		return err
	}
	n.record(s, "migrate")
	from, state := s.host, s.state
	n.begin(s, "resize_migrating", n.cloud.opts.Latency.ServerPower, func() {
		if n.move(s); s.host != from {
			s.stateBeforeMove, state = state, "resized"
		}
		n.setState(s, state, "")
	})
	return nil
}

func (n *nova) confirmMove(s *server) (reply, error) {
	if err := s.allow("confirmResize", "resized"); err != nil {
		return reply{}, err
	}
	n.record(s, "confirmResize")
	n.setState(s, s.stateBeforeMove, "")
	return noContent()
}
