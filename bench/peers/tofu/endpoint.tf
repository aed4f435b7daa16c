resource "openstack_networking_floatingip_v2" "api" {
  pool       = "public"
  port_id    = one(concat(openstack_lb_loadbalancer_v2.api[*].vip_port_id, openstack_networking_port_v2.vip[*].id))
  depends_on = [openstack_networking_router_interface_v2.this]
}

resource "openstack_networking_port_v2" "vip" {
  count      = 1 - local.balanced
  network_id = openstack_networking_network_v2.this.id
  fixed_ip {
    subnet_id  = openstack_networking_subnet_v2.this.id
    ip_address = local.vip
  }
}

resource "openstack_lb_loadbalancer_v2" "api" {
  count         = local.balanced
  name          = "bench-tofu"
  vip_subnet_id = openstack_networking_subnet_v2.this.id
  vip_address   = local.vip
}

resource "openstack_lb_listener_v2" "api" {
  count           = local.balanced
  loadbalancer_id = openstack_lb_loadbalancer_v2.api[0].id
  protocol        = "TCP"
  protocol_port   = 6443
}

resource "openstack_lb_pool_v2" "api" {
  count       = local.balanced
  listener_id = openstack_lb_listener_v2.api[0].id
  protocol    = "TCP"
  lb_method   = "ROUND_ROBIN"
}

resource "openstack_lb_members_v2" "api" {
  count   = local.balanced
  pool_id = openstack_lb_pool_v2.api[0].id
  dynamic "member" {
    for_each = local.cp
    content {
      address       = local.address[member.value]
      protocol_port = 6443
      subnet_id     = openstack_networking_subnet_v2.this.id
    }
  }
}

resource "openstack_lb_monitor_v2" "api" {
  count       = local.balanced
  pool_id     = openstack_lb_pool_v2.api[0].id
  type        = "TCP"
  delay       = 2
  timeout     = 1
  max_retries = 2
  # Octavia has refused a monitor that came at the same moment as the members.
  depends_on = [openstack_lb_members_v2.api]
}
