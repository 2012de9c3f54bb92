# One that the domain has.
terraform import rh_device.usrp usrp

# The devices and services of a live DeviceManager, by its label.
terraform import rh_device.blue redhawk/DevMgr_blue
