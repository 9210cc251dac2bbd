package gateway

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	probeInterval = 500 * time.Millisecond
	probeTimeout  = 2 * time.Second
	// A backend that fails this many probes in a row loses its connections, if another is healthy.
	evictAfter = 8
)

// pool is a route's backends and what is known of their health.
type pool struct {
	healthPath string

	mu      sync.Mutex
	members []*member
	turn    int
}

type member struct {
	address netip.AddrPort
	remove  context.CancelFunc

	// The pool's lock guards the rest.
	leaving, healthy bool
	failures         int
	// connections ends when the member's present connections must.
	connections context.Context
	evict       context.CancelFunc
}

// candidate is a backend to try. A connection to it must close when ctx ends.
type candidate struct {
	address netip.AddrPort
	ctx     context.Context
}

func (p *pool) update(backends []Backend) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.members
	p.members = nil
	for _, backend := range backends {
		var m *member
		if i := slices.IndexFunc(old, func(m *member) bool { return m.address == backend.Address }); i >= 0 {
			m = old[i]
			old = slices.Delete(old, i, i+1)
		} else {
			m = p.newMember(backend.Address)
		}
		m.leaving = backend.Leaving
		p.members = append(p.members, m)
	}
	for _, m := range old {
		m.remove()
	}
}

func (p *pool) newMember(address netip.AddrPort) *member {
	m := &member{address: address}
	var present context.Context
	present, m.remove = context.WithCancel(context.Background())
	m.connections, m.evict = context.WithCancel(present)
	if p.healthPath != "" {
		go p.watch(present, m)
	}
	return m
}

// candidates returns every backend, best first. Equals take turns. Unhealthy ones
// are included because kubeadm must reach an API server to make it ready.
func (p *pool) candidates() []candidate {
	p.mu.Lock()
	defer p.mu.Unlock()
	var tiers [4][]candidate
	for _, m := range p.members {
		tier := 0
		if !m.healthy {
			tier += 2
		}
		if m.leaving {
			tier++
		}
		tiers[tier] = append(tiers[tier], candidate{m.address, m.connections})
	}
	p.turn++
	var ordered []candidate
	for _, tier := range tiers {
		for i := range tier {
			ordered = append(ordered, tier[(p.turn+i)%len(tier)])
		}
	}
	return ordered
}

func (p *pool) watch(ctx context.Context, m *member) {
	// The probe sends no secret and trusts the answer with nothing but routing.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: transport, Timeout: probeTimeout}
	for {
		p.observe(ctx, m, probe(ctx, client, "https://"+m.address.String()+p.healthPath))
		select {
		case <-ctx.Done():
			return
		case <-time.After(probeInterval):
		}
	}
}

func probe(ctx context.Context, client *http.Client, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	// With anonymous requests turned off, a refusal is the only sign of life.
	return response.StatusCode == http.StatusOK || response.StatusCode == http.StatusUnauthorized
}

func (p *pool) observe(present context.Context, m *member, healthy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if healthy != m.healthy && present.Err() == nil {
		log.Printf("%s healthy: %t", m.address, healthy)
	}
	if m.healthy = healthy; healthy {
		m.failures = 0
		return
	}
	m.failures++
	if m.failures >= evictAfter && slices.ContainsFunc(p.members, func(other *member) bool { return other.healthy }) {
		m.evict()
		m.connections, m.evict = context.WithCancel(present)
	}
}
