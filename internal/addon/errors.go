package addon

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// IsPermanent reports whether err holds a failure that waiting will not cure,
// such as an object that the API server rejects as invalid.
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

// explain says why an object could not be applied.
func explain(err error, confidential bool) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("waiting for its CustomResourceDefinition: %w", err)
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || apierrors.IsNotFound(err) {
		return err
	}
	// An object that does not fit its schema comes back as an internal error.
	offSchema := strings.Contains(err.Error(), "failed to create typed patch object")
	invalid := offSchema || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
	switch {
	case confidential && offSchema:
		err = errors.New("it has an unknown field, or a value of the wrong type; " + seeForYourself)
	case confidential:
		err = withoutValues(status)
	}
	if invalid {
		return permanentError{err}
	}
	return err
}

const seeForYourself = "the full message may quote a secret, so read it with kubectl apply --server-side --dry-run=server"

func withoutValues(err *apierrors.StatusError) error {
	summary := fmt.Sprintf("the API server answered %d %s", err.ErrStatus.Code, err.ErrStatus.Reason)
	if details := err.ErrStatus.Details; details != nil {
		for _, cause := range details.Causes {
			if cause.Field != "" {
				summary += ", at " + cause.Field
			}
		}
	}
	return errors.New(summary + "; " + seeForYourself)
}
