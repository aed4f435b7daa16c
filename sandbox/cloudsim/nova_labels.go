package cloudsim

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A server's metadata and tags change only while it is in one of these states.
var labelStates = []string{"active", "stopped"}

var metadataKey = regexp.MustCompile(`^[a-zA-Z0-9\-_:. ]{1,255}$`)

func checkMetadata(metadata map[string]string) error {
	for key, value := range metadata {
		if !metadataKey.MatchString(key) {
			return badRequest("Invalid input for field/attribute metadata. '%s' does not match any of the regexes: '%s'", key, metadataKey)
		}
		if len([]rune(value)) > 255 {
			return badRequest("Invalid input for field/attribute %s. Value: %s. '%[2]s' is too long", key, value)
		}
	}
	return nil
}

func (n *nova) checkMetadataQuota(s *server, metadata map[string]string) error {
	if !n.quota.allows(s.project, "metadata_items", len(metadata)) {
		return forbidden("Maximum number of metadata items exceeds %d", n.quota.of(s.project)["metadata_items"])
	}
	return nil
}

// setMetadata lays changes over what is kept.
func (n *nova) setMetadata(s *server, kept, changes map[string]string) error {
	metadata := map[string]string{}
	maps.Copy(metadata, kept)
	maps.Copy(metadata, changes)
	if err := cmp.Or(checkMetadata(changes), s.allow("update metadata", labelStates...), n.checkMetadataQuota(s, metadata)); err != nil {
		return err
	}
	s.metadata, s.updated = metadata, n.cloud.clock.stamp(zuluSeconds)
	return nil
}

func (n *nova) mountMetadata(handle func(method, path string, h serverHandler)) {
	write := func(r *request, s *server) (reply, error) {
		var changes map[string]string
		if err := r.decode("metadata", &changes); err != nil {
			return reply{}, err
		}
		kept := s.metadata
		if r.Method == http.MethodPut {
			kept = nil
		}
		err := n.setMetadata(s, kept, changes)
		return reply{http.StatusOK, object{"metadata": s.metadata}}, err
	}
	showItem := func(r *request, s *server) (reply, error) {
		if value, found := s.metadata[r.PathValue("key")]; found {
			return ok(object{"meta": object{r.PathValue("key"): value}})
		}
		return reply{}, notFound("Metadata item was not found")
	}
	handle("GET", "/metadata", func(_ *request, s *server) (reply, error) { return ok(object{"metadata": s.metadata}) })
	handle("POST", "/metadata", write)
	handle("PUT", "/metadata", write)
	handle("GET", "/metadata/{key}", showItem)
	handle("PUT", "/metadata/{key}", func(r *request, s *server) (reply, error) {
		var item map[string]string
		if err := r.decode("meta", &item); err != nil {
			return reply{}, err
		}
		if _, named := item[r.PathValue("key")]; !named || len(item) != 1 {
			return reply{}, badRequest("Request body and URI mismatch")
		}
		return reply{http.StatusOK, object{"meta": item}}, n.setMetadata(s, s.metadata, item)
	})
	handle("DELETE", "/metadata/{key}", func(r *request, s *server) (reply, error) {
		if _, err := showItem(r, s); err != nil {
			return reply{}, err
		}
		kept := maps.Clone(s.metadata)
		delete(kept, r.PathValue("key"))
		return reply{status: http.StatusNoContent}, n.setMetadata(s, kept, nil)
	})
}

func checkServerTags(tags []string) error {
	if len(tags) > 50 {
		return badRequest("Invalid input for field/attribute tags. The list is too long")
	}
	for _, tag := range tags {
		if tag == "" || len([]rune(tag)) > 60 || strings.ContainsAny(tag, "/,") {
			return badRequest("Invalid input for field/attribute tags. Value: %s. It must have 1 to 60 characters and match '^[^,/]*$'", tag)
		}
	}
	return nil
}

func uniqueTags(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(tags))) }

func (s *server) setTags(tags []string) error {
	if err := cmp.Or(checkServerTags(tags), s.allow("update tag", labelStates...)); err != nil {
		return err
	}
	s.tags = uniqueTags(tags)
	return nil
}

func (n *nova) mountTags(mount func(method, path string, h serverHandler)) {
	handle := func(method, path string, h serverHandler) {
		mount(method, "/tags"+path, func(r *request, s *server) (reply, error) {
			if r.micro < 26 {
				return reply{}, errNoRoute()
			}
			if tag := r.PathValue("tag"); tag != "" && r.Method != http.MethodPut && !slices.Contains(s.tags, tag) {
				return reply{}, notFound("Server %s has no tag '%s'", s.id, tag)
			}
			return h(r, s)
		})
	}
	handle("GET", "", func(_ *request, s *server) (reply, error) { return ok(object{"tags": array[string](s.tags)}) })
	handle("PUT", "", func(r *request, s *server) (reply, error) {
		var tags array[string]
		if err := r.decode("tags", &tags); err != nil {
			return reply{}, err
		}
		return reply{http.StatusOK, object{"tags": tags}}, s.setTags(tags)
	})
	handle("DELETE", "", func(_ *request, s *server) (reply, error) { return reply{status: http.StatusNoContent}, s.setTags(nil) })
	handle("GET", "/{tag}", func(*request, *server) (reply, error) { return noContent() })
	handle("PUT", "/{tag}", func(r *request, s *server) (reply, error) {
		if slices.Contains(s.tags, r.PathValue("tag")) {
			return reply{status: http.StatusNoContent}, s.setTags(s.tags)
		}
		return reply{status: http.StatusCreated}, s.setTags(append(slices.Clone(s.tags), r.PathValue("tag")))
	})
	handle("DELETE", "/{tag}", func(r *request, s *server) (reply, error) {
		return reply{status: http.StatusNoContent}, s.setTags(without(slices.Clone(s.tags), r.PathValue("tag")))
	})
}
