# The FPGAs and SR-IOV functions of a. Give each slot the accelerators that it can be programmed with.
resource "rh_node" "a" {
  name = "a"
  resource_providers = {
    "0000:17:00.0" = {
      inventories = {
        SRIOV_VF = {
          devices = ["/dev/vfio/50", "/dev/vfio/51", "/dev/vfio/52", "/dev/vfio/53", "/dev/vfio/54", "/dev/vfio/55", "/dev/vfio/56", "/dev/vfio/57", "/dev/vfio/58", "/dev/vfio/59", "/dev/vfio/60"]
          total   = 11
        }
      }
      parent = "numa0"
      traits = ["PCI_8086_0d5c"]
    }
    "0000:18:00.0" = {
      inventories = {
        SRIOV_VF = {
          total = 2
        }
      }
      traits = ["PCI_8086_1572"]
    }
    "0000:19:00.0" = {
      inventories = {
        SRIOV_VF = {
          total = 2
        }
      }
      parent = "numa0"
      traits = ["PCI_8086_1521"]
    }
    "0000:3b:00.0" = {
      inventories = {
        FPGA = {
          devices = ["/dev/dfl-fme.0"]
          total   = 1
        }
      }
      parent = "numa0"
      traits = ["PCI_8086_0b30", "COMPAT_69528db6eb31577a8c3668f9faa081f6"]
    }
    "0000:3b:00.0 port 0" = {
      inventories = {
        FPGA_SLOT = {
          devices = ["/dev/dfl-port.0"]
          total   = 1
        }
      }
      parent = "0000:3b:00.0"
    }
    "0000:3b:00.1 port 1" = {
      inventories = {
        FPGA_SLOT = {
          devices = ["/dev/dfl-port.1"]
          total   = 1
        }
      }
      parent = "0000:3b:00.0"
    }
    "0000:5e:00.0" = {
      inventories = {
        FPGA = {
          devices = ["/dev/dfl-fme.1"]
          total   = 1
        }
      }
      traits = ["PCI_8086_bcce"]
    }
    "0000:5e:00.0 functions" = {
      inventories = {
        SRIOV_VF = {
          devices = ["/dev/vfio/40"]
          total   = 1
        }
      }
      parent = "0000:5e:00.0"
    }
    fpga-full = {
      inventories = {
        FPGA_SLOT = {
          total = 1
        }
      }
    }
    "fpga-full:pr0" = {
      inventories = {
        FPGA_SLOT = {
          total = 1
        }
      }
      parent = "fpga-full"
    }
  }
}
