// Package openstack finds, plans and removes the cloud resources under a cluster.
//
// Inventory and Observe only read. Plan and PlanTeardown only add steps to a
// graph. What a cluster owns is decided by the marks of mark.go and by nothing else.
// The methods of Cloud retry passing errors themselves.
package openstack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
)

// Cloud is one project in one region.
type Cloud struct {
	// Session is the login.
	Session *login.Session

	api *rest.Client
	// request found the login, and finds other entries in the same places.
	request login.Request
	// pollEvery is the least time between two reads of a collection that steps wait on.
	pollEvery time.Duration
}

// Connect logs in as spec says. It refuses a login to another project than spec's.
func Connect(ctx context.Context, spec api.OpenStack) (*Cloud, error) {
	return connect(ctx, login.Request{Cloud: spec.Cloud, Region: spec.Region}, spec.ProjectID)
}

// LogIn is Connect for those who need only the session.
func LogIn(ctx context.Context, spec api.OpenStack) (*login.Session, error) {
	return logInTo(ctx, login.Request{Cloud: spec.Cloud, Region: spec.Region}, spec.ProjectID)
}

func logInTo(ctx context.Context, request login.Request, projectID string) (*login.Session, error) {
	config, err := login.Resolve(request.For(ctx))
	if err != nil {
		return nil, err
	}
	session, err := logIn(ctx, config)
	if errors.Is(err, login.ErrNoRegion) {
		return nil, engine.Refuse(err)
	} else if err != nil {
		return nil, err
	}
	if projectID != "" && projectID != session.ProjectID {
		return nil, refusal("openstack.projectID", "the file is for the project %s, but %s logs in to %s (%s); choose another login, or correct the file",
			projectID, config.Source, session.ProjectID, session.ProjectName)
	}
	return session, nil
}

func connect(ctx context.Context, request login.Request, projectID string) (*Cloud, error) {
	session, err := logInTo(ctx, request, projectID)
	if err != nil {
		return nil, err
	}
	client, err := retried(ctx, func(ctx context.Context) (*rest.Client, error) { return rest.New(ctx, session) })
	if err != nil {
		return nil, err
	}
	return &Cloud{Session: session, api: client, request: request, pollEvery: 500 * time.Millisecond}, nil
}

func logIn(ctx context.Context, config *login.Config) (*login.Session, error) {
	return retried(ctx, func(ctx context.Context) (*login.Session, error) {
		session, err := config.Connect(ctx)
		return session, rest.Classify(err)
	})
}

func refusal(path, format string, args ...any) error {
	return engine.Refuse(api.Problems{{Path: path, Message: fmt.Sprintf(format, args...)}})
}
