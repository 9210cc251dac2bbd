package bundle

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"slipway.dev/slipway/internal/image"
)

// Lacks returns those of some images that have not been pushed to the registry.
func (r *Registry) Lacks(ctx context.Context, images []string) (missing []string, err error) {
	for _, own := range images {
		tag, err := name.NewTag(image.In(r.address, own), r.naming...)
		if err != nil {
			return nil, err
		}
		_, err = remote.Head(tag, remote.WithContext(ctx), remote.WithTransport(r.transport), r.credentials())
		if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
			missing = append(missing, tag.String())
		} else if err != nil {
			return nil, errors.New(r.redact(err))
		}
	}
	return missing, nil
}
