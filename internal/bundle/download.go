package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway.dev/slipway/internal/kubeversion"
)

const downloadAttempts = 4

var checksumSyntax = regexp.MustCompile(`^[0-9a-f]{64}\b`)

// downloader fetches Kubernetes' release binaries.
type downloader struct {
	options  Options
	client   *http.Client
	progress Progress
	// backoff is the first pause between attempts. It doubles each time.
	backoff time.Duration
	// patience is how long a transfer may stay silent.
	patience time.Duration
}

func newDownloader(o Options, p Progress) downloader {
	proxy := o.Proxy.ProxyFunc()
	transport := &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) { return proxy(r.URL) }}
	return downloader{options: o, client: &http.Client{Transport: transport}, progress: p, backoff: time.Second, patience: time.Minute}
}

// statusError is an answer other than 200.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

func worthRetrying(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	}
	_, local := errors.AsType[*os.PathError](err)
	return !local
}

// fetchRelease puts every binary in dir.
func (d downloader) fetchRelease(ctx context.Context, v kubeversion.Version, dir string) error {
	defer d.client.CloseIdleConnections()
	mirror := strings.TrimRight(cmp.Or(d.options.KubernetesMirror, defaultKubernetesMirror), "/")
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(3)
	for _, name := range allBinaries() {
		address := fmt.Sprintf("%s/release/v%s/bin/linux/%s/%s", mirror, v, runtime.GOARCH, name)
		group.Go(func() error {
			if err := d.fetch(groupCtx, address, filepath.Join(dir, name)); err != nil {
				return errors.New(d.options.redact(fmt.Sprintf("download %s: %v", address, err)))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fetchFailed("%w; check that Kubernetes %s exists, and the network, the proxy variables and %s", err, v, kubernetesMirrorVar)
	}
	return nil
}

// fetch leaves a verified file at path, or none.
func (d downloader) fetch(ctx context.Context, address, path string) error {
	for attempt := 1; ; attempt++ {
		err := d.fetchOnce(ctx, address, path)
		if err == nil {
			return nil
		}
		_ = os.Remove(path) // The attempt may have failed before making it.
		if ctx.Err() != nil || !worthRetrying(err) {
			return err
		}
		if attempt == downloadAttempts {
			return fmt.Errorf("%w (tried %d times)", err, attempt)
		}
		d.progress.say("Downloading %s again: %s", filepath.Base(path), d.options.redact(err.Error()))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(d.backoff << (attempt - 1)):
		}
	}
}

func (d downloader) fetchOnce(ctx context.Context, address, path string) error {
	var want, got string
	err := d.get(ctx, address+".sha256", func(body io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(body, 1024))
		if want = checksumSyntax.FindString(strings.ToLower(string(text))); err == nil && want == "" {
			return errors.New("its .sha256 file holds no checksum")
		}
		return err
	})
	if err != nil {
		return err
	}
	d.progress.say("Downloading %s", filepath.Base(path))
	err = d.get(ctx, address, func(body io.Reader) (err error) {
		got, err = writeFile(ctx, path, 0o755, &meter{r: body, name: filepath.Base(path), progress: d.progress, reported: time.Now()})
		return err
	})
	if err == nil && got != want {
		return fmt.Errorf("its checksum is %s, but %s is published", got, want)
	}
	return err
}

// get gives up on a server that falls silent, however slow it may be otherwise.
func (d downloader) get(ctx context.Context, address string, read func(body io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(d.patience, func() { cancel(fmt.Errorf("the server sent nothing for %s", d.patience)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := d.client.Do(request)
	if err != nil {
		// The outer error repeats the address, or that of a signed redirect.
		return cmp.Or(errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statusError(response.StatusCode)
	}
	return read(watched{response.Body, func() { watchdog.Reset(d.patience) }})
}

// watched is a reader that reports signs of life.
type watched struct {
	r     io.Reader
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.alive()
	return w.r.Read(p)
}

// meter reports every few seconds how far a slow download has come.
type meter struct {
	r        io.Reader
	name     string
	progress Progress
	total    int64
	reported time.Time
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.total += int64(n)
	if time.Since(m.reported) > 5*time.Second {
		m.reported = time.Now()
		m.progress.say("Downloading %s: %s so far", m.name, mebibytes(m.total))
	}
	return n, err
}
