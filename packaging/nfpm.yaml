# The .deb and the .rpm. scripts/package sets the variables.
name: rh-agent
version: ${VERSION}
arch: ${PACKAGE_ARCH}
maintainer: ${MAINTAINER}
section: hamradio
description: |-
  Agent that places and runs software-defined-radio waveforms
  It runs on every machine of a fleet, and is driven by terraform-provider-rh.

contents:
  - src: ${AGENT}
    dst: /usr/bin/rh-agent
    expand: true
    file_info: { mode: 0755 }
  - src: packaging/rh-agent.service
    dst: /usr/lib/systemd/system/rh-agent.service
    file_info: { mode: 0644 }
  # Where /lib is no link to /usr/lib, Debian's and Ubuntu's systemd looks only in /lib.
  - src: packaging/rh-agent-generator
    dst: /lib/systemd/system-generators/rh-agent-generator
    packager: deb
    file_info: { mode: 0755 }
  - src: packaging/rh-agent-generator
    dst: /usr/lib/systemd/system-generators/rh-agent-generator
    packager: rpm
    file_info: { mode: 0755 }
  - src: packaging/rh-agent.default
    dst: /etc/default/rh-agent
    type: config|noreplace
    file_info: { mode: 0644 }

scripts:
  postinstall: packaging/after-install
  preremove: packaging/before-remove
  postremove: packaging/after-remove

# For useradd.
overrides:
  deb: { depends: [passwd] }
  rpm: { depends: [shadow-utils] }

rpm:
  buildhost: localhost
