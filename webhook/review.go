package webhook

import (
	"errors"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
)

const (
	reviewVersion = "admission.k8s.io/v1"
	create        = "CREATE"
	update        = "UPDATE"
	// maxUID bounds what an answer echoes. The API server's are 36 bytes.
	maxUID = 128
)

type objectKind struct {
	group, name string
}

// review is an AdmissionReview. Its first fields stand at the head of the body, and are cheap to
// read. The others are behind the object, and are read only by a decision that turns on them.
type review struct {
	uid, operation, namespace string
	kind                      objectKind
	object                    string
	body                      string
}

func (r *review) read(body string) *httpError {
	malformed := func(reason string) *httpError {
		return &httpError{http.StatusBadRequest, "not an AdmissionReview: " + reason}
	}
	if body == "" {
		return malformed("the body is empty")
	}
	// gjson reads garbage from malformed JSON without complaint.
	if !jsonread.Valid(body) {
		return malformed("the body is not valid JSON, or nests more than 10,000 deep")
	}
	kind := gjson.Get(body, "request.kind")
	object := gjson.Get(body, "request.object")
	*r = review{body: body, kind: objectKind{kind.Get("group").Str, kind.Get("kind").Str}, object: object.Raw}
	r.uid = r.text("request.uid")
	r.operation = r.text("request.operation")
	r.namespace = r.text("request.namespace")
	switch {
	case r.text("apiVersion") != reviewVersion || r.text("kind") != "AdmissionReview":
		return malformed("apiVersion and kind must be " + reviewVersion + " and AdmissionReview")
	case r.uid == "" || len(r.uid) > maxUID:
		return malformed("request.uid must be a string of 1 to 128 bytes")
	case r.operation == "" || r.kind.name == "":
		return malformed("request.operation and request.kind.kind must be strings")
	case r.writes() && !object.IsObject():
		return malformed("request.object must be an object")
	}
	return nil
}

func (r *review) text(path string) string {
	return gjson.Get(r.body, path).Str
}

func (r *review) writes() bool {
	return r.operation == create || r.operation == update
}

func (r *review) onSubresource() bool {
	return jsonread.MayMention(r.body, "subResource") && r.text("request.subResource") != ""
}

func (r *review) username() string {
	return r.text("request.userInfo.username")
}

func (r *review) fieldManager() string {
	return r.text("request.options.fieldManager")
}

// previous reads an update's old object at most once, when it is first asked for.
type previous[Object any] struct {
	request *review
	read    func(object string) (*Object, error)
	object  *Object
	err     error
}

// get returns nil on creation, and after an error.
func (p *previous[Object]) get() *Object {
	if p.request.operation != update || p.object != nil || p.err != nil {
		return p.object
	}
	if old := gjson.Get(p.request.body, "request.oldObject"); old.IsObject() {
		p.object, p.err = p.read(old.Raw)
	} else {
		p.err = errors.New("request.oldObject must be an object")
	}
	return p.object
}
