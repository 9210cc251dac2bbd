package link

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/tenant/translate"
)

// AsRefusal returns the reason to give a tenant for an error, or nil if it is none of theirs.
func (l *Link) AsRefusal(err error, origin client.Object) *translate.Refusal {
	if refusal, ok := errors.AsType[*translate.Refusal](err); ok {
		return refusal
	}
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !apierrors.IsRequestEntityTooLargeError(err) {
		return nil
	}
	return &translate.Refusal{Reason: translate.ReasonHostRefused, Message: l.RewordFor(origin, err.Error())}
}

// RewordFor puts the tenant's names into what the host says about an object's copy.
func (l *Link) RewordFor(origin client.Object, message string) string {
	var references []translate.Reference
	if pod, ok := origin.(*corev1.Pod); ok {
		references = translate.References(pod)
	}
	return l.Reword(message, origin.GetNamespace(), origin.GetName(), references...)
}

// Warn tells the tenant about an error, if it is a refusal.
func (l *Link) Warn(origin client.Object, err error) {
	if refusal := l.AsRefusal(err, origin); refusal != nil {
		l.Events.Event(origin, corev1.EventTypeWarning, refusal.Reason, refusal.Message)
	}
}
