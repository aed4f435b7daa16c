# What kubestead makes for 3+2, as OpenTofu's user would write it.
terraform {
  required_providers {
    openstack = { source = "registry.terraform.io/hashicorp/openstack" }
  }
}

provider "openstack" {
  use_octavia = true
}

variable "public_key" { type = string }
variable "flavor" { type = string }
variable "octavia" {
  type        = bool
  description = "Whether the API is behind Octavia, or on a VIP."
}

locals {
  vip      = "10.0.0.5"
  pool_of  = { cp-1 = "cp", cp-2 = "cp", cp-3 = "cp", workers-1 = "workers", workers-2 = "workers" }
  cp       = [for name, pool in local.pool_of : name if pool == "cp"]
  workers  = [for name, pool in local.pool_of : name if pool == "workers"]
  address  = { for name, port in openstack_networking_port_v2.node : name => port.all_fixed_ips[0] }
  balanced = var.octavia ? 1 : 0
  rules = merge({
    icmp      = { to = "nodes", from = "nodes", protocol = "icmp", ports = [null, null] }
    path-mtu  = { to = "nodes", from = null, protocol = "icmp", ports = [3, 4] }
    vxlan     = { to = "nodes", from = "nodes", protocol = "udp", ports = [8472, 8472] }
    kubelet   = { to = "nodes", from = "nodes", protocol = "tcp", ports = [10250, 10250] }
    tcp-ports = { to = "nodes", from = "nodes", protocol = "tcp", ports = [30000, 32767] }
    udp-ports = { to = "nodes", from = "nodes", protocol = "udp", ports = [30000, 32767] }
    jump      = { to = "nodes", from = "cp", protocol = "tcp", ports = [22, 22] }
    ssh       = { to = "cp", from = null, protocol = "tcp", ports = [22, 22] }
    etcd      = { to = "cp", from = "cp", protocol = "tcp", ports = [2379, 2380] }
    api       = { to = "cp", from = null, protocol = "tcp", ports = [6443, 6443] }
    }, var.octavia ? {} : {
    vrrp = { to = "cp", from = "cp", protocol = "112", ports = [null, null] }
  })
}

data "openstack_networking_network_v2" "public" {
  name = "public"
}

data "openstack_images_image_v2" "node" {
  name = "debian-12"
}

resource "openstack_networking_network_v2" "this" {
  name = "bench-tofu"
}

resource "openstack_networking_subnet_v2" "this" {
  network_id = openstack_networking_network_v2.this.id
  cidr       = "10.0.0.0/16"
  allocation_pool {
    start = "10.0.0.10"
    end   = "10.0.255.250"
  }
}

resource "openstack_networking_router_v2" "this" {
  name                = "bench-tofu"
  external_network_id = data.openstack_networking_network_v2.public.id
}

resource "openstack_networking_router_interface_v2" "this" {
  router_id = openstack_networking_router_v2.this.id
  subnet_id = openstack_networking_subnet_v2.this.id
}

resource "openstack_networking_secgroup_v2" "this" {
  for_each = toset(["nodes", "cp"])
  name     = "bench-tofu-${each.key}"
}

resource "openstack_networking_secgroup_rule_v2" "this" {
  for_each          = local.rules
  security_group_id = openstack_networking_secgroup_v2.this[each.value.to].id
  remote_group_id   = each.value.from == null ? null : openstack_networking_secgroup_v2.this[each.value.from].id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = each.value.protocol
  port_range_min    = each.value.ports[0]
  port_range_max    = each.value.ports[1]
}

resource "openstack_networking_port_v2" "node" {
  for_each           = local.pool_of
  network_id         = openstack_networking_network_v2.this.id
  security_group_ids = [for name, group in openstack_networking_secgroup_v2.this : group.id if contains(["nodes", each.value], name)]
  fixed_ip {
    subnet_id = openstack_networking_subnet_v2.this.id
  }
  dynamic "allowed_address_pairs" {
    for_each = each.value == "cp" && !var.octavia ? [local.vip] : []
    content {
      ip_address = allowed_address_pairs.value
    }
  }
}

resource "openstack_compute_servergroup_v2" "this" {
  for_each = toset(values(local.pool_of))
  name     = "bench-tofu-${each.key}"
  policies = ["soft-anti-affinity"]
}

resource "openstack_compute_instance_v2" "node" {
  for_each     = local.pool_of
  name         = "bench-tofu-${each.key}"
  image_id     = data.openstack_images_image_v2.node.id
  flavor_name  = var.flavor
  config_drive = true
  user_data    = "#cloud-config\n${yamlencode({ ssh_authorized_keys = [var.public_key] })}"
  network {
    port = openstack_networking_port_v2.node[each.key].id
  }
  scheduler_hints {
    group = openstack_compute_servergroup_v2.this[each.value].id
  }
}

resource "openstack_networking_floatingip_v2" "ssh" {
  pool       = "public"
  port_id    = openstack_networking_port_v2.node["cp-1"].id
  depends_on = [openstack_networking_router_interface_v2.this]
}

output "environment" {
  value = <<-END
    export CONTROL_PLANE='${join(" ", [for name in local.cp : local.address[name]])}'
    export WORKERS='${join(" ", [for name in local.workers : local.address[name]])}'
    export VIP=${local.vip} API=${openstack_networking_floatingip_v2.api.address} JUMP=${openstack_networking_floatingip_v2.ssh.address}
  END
}
