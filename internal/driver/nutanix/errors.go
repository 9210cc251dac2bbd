package nutanix

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"slipway.dev/slipway/internal/driver"
)

type appMessage struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// AttributePath is set by a schema's validation.
	AttributePath string `json:"attributePath"`
}

type appMessages []appMessage

// encodedData matches base64 that a reply quotes from its request, which may be bootstrap data.
var encodedData = regexp.MustCompile(`[A-Za-z0-9+/]{64,}=*`)

func (ms appMessages) String() string {
	var parts []string
	for _, m := range ms {
		if part := strings.TrimSpace(cmp.Or(m.Code, m.AttributePath) + " " + m.Message); part != "" {
			parts = append(parts, encodedData.ReplaceAllString(part, "[data]"))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "it gave no reason")
}

// statusError is a reply that is no success.
type statusError struct {
	action   string
	status   int
	messages appMessages
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s: Prism Central answered %d %s: %s", e.action, e.status, http.StatusText(e.status), e.messages)
}

func hasStatus(err error, status int) bool {
	reply, ok := errors.AsType[*statusError](err)
	return ok && reply.status == status
}

func isMissing(err error) bool { return hasStatus(err, http.StatusNotFound) }

// isStale reports whether a VM changed between reading and writing it, which fails either the request or its task.
func isStale(err error) bool {
	const etagMismatch = "VMM-30303"
	return err != nil && (hasStatus(err, http.StatusPreconditionFailed) || hasStatus(err, http.StatusConflict) || strings.Contains(err.Error(), etagMismatch))
}

// replyError tells the failures that a retry may mend from the rest.
func replyError(action string, status int, body []byte) error {
	err := &statusError{action: action, status: status, messages: readMessages(body)}
	switch {
	case status == http.StatusForbidden:
		return driver.Problemf(checkPrivileges, "give the account a role that allows it", "the account may not %s", action)
	case status/100 == 3:
		return driver.Problemf(checkConnection, "set spec.provider.nutanix.server to Prism Central's own address", "the server answered with a redirect, which the login must not follow")
	case (status == http.StatusBadRequest || status == http.StatusUnprocessableEntity) && !isStale(err):
		return &driver.RefusedError{Err: err}
	}
	return err
}

// readMessages reads any of the three shapes that an error has.
func readMessages(body []byte) appMessages {
	var reply struct {
		Data struct {
			Error json.RawMessage `json:"error"`
		} `json:"data"`
		V3 appMessages `json:"message_list"`
	}
	var invalid struct {
		Messages appMessages `json:"validationErrorMessages"`
	}
	var messages appMessages
	switch {
	case json.Unmarshal(body, &reply) != nil:
		return nil
	case json.Unmarshal(reply.Data.Error, &messages) == nil:
		return messages
	case json.Unmarshal(reply.Data.Error, &invalid) == nil:
		return invalid.Messages
	}
	return reply.V3
}
