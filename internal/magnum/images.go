package magnum

import (
	"context"
	"net/url"
	"time"

	"kubestead/api"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
)

type image struct{ rest.Image }

func (i image) Names() (id, name string) { return i.ID, i.Name }

// images asks Glance for those that ref may mean.
func (c *Client) images(ctx context.Context, ref string) ([]image, error) {
	filter := "name"
	if api.IsUUID(ref) {
		filter = "id"
	}
	return rest.Open(c.session, login.Image, rest.Dialect{Name: "Glance"}).List[image](ctx, "images", "images", url.Values{filter: {ref}})
}

// sharedDistros reads the distribution of each image that has several users. Told it, Magnum asks Glance
// once less for each new template, and checks and stores the same. So one that cannot be read is left out.
func (c *Client) sharedDistros(ctx context.Context, users map[string]int) map[string]string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	distros := map[string]string{}
	for ref, count := range users {
		if count < 2 {
			continue
		}
		if found, err := c.images(ctx, ref); err == nil && len(found) == 1 {
			distros[ref] = found[0].Distro
		}
	}
	return distros
}
