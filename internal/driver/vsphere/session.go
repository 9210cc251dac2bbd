package vsphere

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/semaphore"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
)

// sessions holds the two sessions that vCenter wants: SOAP, and REST for tags.
// Neither is kept alive; one that has expired is replaced when it is next needed.
type sessions struct {
	provider *v1alpha1.VSphereProvider
	login    driver.Login

	// turn guards what follows. It is held during a login, so that many callers cause one.
	turn      *semaphore.Weighted
	transport patientTransport
	soap      *vcenter
	rest      *rest.Client
	// rejection ends all logins: a few more would lock the account.
	rejection error
}

// vcenter is a SOAP session, bound to the provider's datacenter.
type vcenter struct {
	*vim25.Client
	sessions   *sessions
	datacenter entity
}

func (vc *vcenter) session(ctx context.Context) (*types.UserSession, error) {
	current, err := session.NewManager(vc.Client).UserSession(ctx)
	if err == nil && current == nil {
		err = soap.WrapVimFault(&types.NotAuthenticated{})
	}
	return current, err
}

func newSessions(provider *v1alpha1.VSphereProvider, login driver.Login) *sessions {
	return &sessions{provider: provider, login: login, turn: semaphore.NewWeighted(1)}
}

// open returns the SOAP session. It logs in if there is none, or only the expired one.
func (s *sessions) open(ctx context.Context, expired *vcenter) (*vcenter, error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.turn.Release(1)
	if s.rejection != nil {
		return nil, s.rejection
	}
	if s.soap == nil || s.soap == expired {
		s.soap = nil
		client, err := s.logIn(ctx)
		if err != nil {
			return nil, err
		}
		s.soap = &vcenter{Client: client, sessions: s}
	}
	var err error
	if !s.soap.datacenter.found() {
		s.soap.datacenter, err = s.soap.findDatacenter(ctx, s.provider.Datacenter)
	}
	return s.soap, err
}

func (s *sessions) logIn(ctx context.Context) (*vim25.Client, error) {
	if s.login.Username == "" || s.login.Password == "" {
		return nil, driver.Problemf(checkCredentials, "give both; vCenter takes no API key", "the login for vCenter lacks a user name or a password")
	}
	if s.transport.Transport == nil {
		config, err := trust(s.provider)
		if err != nil {
			return nil, err
		}
		s.transport = newTransport(config)
	}
	endpoint := soap.NewClient(&url.URL{Scheme: "https", Host: s.provider.Server, Path: vim25.Path}, false)
	endpoint.UserAgent = "slipway"
	// The clients for tags and storage policies inherit only this transport, so ours goes inside it.
	endpoint.DefaultTransport().RegisterProtocol("https", s.transport)
	client, err := vim25.NewClient(ctx, endpoint)
	if err != nil {
		return nil, fmt.Errorf("reach vCenter at %s: %w", s.provider.Server, err)
	}
	if !client.IsVC() {
		return nil, driver.Problemf(checkConnection, "name its vCenter in spec.provider.vsphere.server", "%s is an ESXi host, which cannot clone VMs", s.provider.Server)
	}
	switch err := session.NewManager(client).Login(ctx, s.user()); {
	case fault.Is(err, &types.InvalidLogin{}):
		return nil, s.reject()
	case err != nil:
		return nil, fmt.Errorf("log in to vCenter at %s: %w", s.provider.Server, err)
	}
	return client, nil
}

// openREST is to the REST session what open is to the SOAP session.
func (s *sessions) openREST(ctx context.Context, vc *vcenter, expired *rest.Client) (*rest.Client, error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.turn.Release(1)
	if s.rejection != nil {
		return nil, s.rejection
	}
	if s.rest == nil || s.rest == expired {
		s.rest = nil
		client := rest.NewClient(vc.Client)
		switch err := client.Login(ctx, s.user()); {
		case rest.IsStatusError(err, http.StatusUnauthorized):
			return nil, s.reject()
		case err != nil:
			return nil, fmt.Errorf("log in to the tagging service at %s: %w", s.provider.Server, err)
		}
		s.rest = client
	}
	return s.rest, nil
}

func (s *sessions) user() *url.Userinfo { return url.UserPassword(s.login.Username, s.login.Password) }

func (s *sessions) reject() error {
	s.rejection = driver.Problemf(checkCredentials, "correct the user name or password; this pair is not tried again, since that would lock the account",
		"vCenter at %s rejected the login of %s", s.provider.Server, s.login.Username)
	return s.rejection
}

func (s *sessions) close(ctx context.Context) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.turn.Release(1)
	var errs []error
	if s.rest != nil {
		if err := s.rest.Logout(ctx); !rest.IsStatusError(err, http.StatusUnauthorized) {
			errs = append(errs, err)
		}
	}
	if s.soap != nil {
		if err := session.NewManager(s.soap.Client).Logout(ctx); !isExpiry(err) {
			errs = append(errs, err)
		}
	}
	if s.transport.Transport != nil {
		s.transport.CloseIdleConnections()
	}
	s.soap, s.rest = nil, nil
	return errors.Join(errs...)
}
