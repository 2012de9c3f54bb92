// A device or a service, and a stand-in for the DeviceManager of a live domain.
#pragma once

#include <csignal>

#include "component.h"

// It behaves as a component does, and has NAME_BINDING set to its label for the journal.
class Device : public virtual POA_Test::Device, public ::Component {
 public:
  explicit Device(const Arguments& arguments) : ::Component(arguments), arguments(arguments) {}

  char* identifier() override { return CORBA::string_dup(argument(arguments, "DEVICE_ID").c_str()); }

  void addDevice(Test::Device_ptr part) override {
    CORBA::String_var id = part->identifier();
    journal.record("addDevice", id.in());
  }

  // Makes the calls of REDHAWK's base classes in their order, and notes when the registration has been answered.
  void enrol(CORBA::ORB_ptr orb) {
    signal(SIGINT, SIG_IGN);
    Test::Device_var self = POA_Test::Device::_this();
    if (arguments.count("COMPOSITE_DEVICE_IOR")) {
      CORBA::Object_var parent = orb->string_to_object(argument(arguments, "COMPOSITE_DEVICE_IOR").c_str());
      Test::Device_var(Test::Device::_narrow(parent))->addDevice(self);
    }
    CORBA::Object_var object = orb->string_to_object(argument(arguments, "DEVICE_MGR_IOR").c_str());
    Test::DeviceManager_var manager = Test::DeviceManager::_narrow(object);
    CORBA::Object_var domain = manager->domMgr();
    // The first call after the agent has been killed finds its connection broken.
    omniORB::installCommFailureExceptionHandler(
        manager, nullptr, [](void*, CORBA::ULong retries, const CORBA::COMM_FAILURE&) { return retries == 0; });
    released = [=] {
      manager->unregisterDevice(self);
      journal.record("unregistered");
      orb->shutdown(false);
    };
    if (arguments.count("SERVICE_NAME")) {
      manager->registerService(self, argument(arguments, "SERVICE_NAME").c_str());
    } else {
      manager->registerDevice(self);
    }
    journal.record("registered");
  }

 private:
  const Arguments arguments;
};

// It only keeps a list of what has registered.
class DeviceManager : public POA_Test::DeviceManager {
 public:
  explicit DeviceManager(const std::string& dcd) : dcd(dcd) {}

  char* deviceConfigurationProfile() override { return CORBA::string_dup(dcd.c_str()); }
  CORBA::Object_ptr domMgr() override { return CORBA::Object::_nil(); }
  void unregisterDevice(CORBA::Object_ptr) override {}

  void registerDevice(CORBA::Object_ptr device) override {
    Lock lock(mutex);
    extend(devices) = CORBA::Object::_duplicate(device);
  }

  void registerService(CORBA::Object_ptr service, const char* name) override {
    Lock lock(mutex);
    auto& entry = extend(services);
    entry.who = CORBA::Object::_duplicate(service);
    entry.name = name;
  }

  Test::Objects* registeredDevices() override {
    Lock lock(mutex);
    return new Test::Objects(devices);
  }

  Test::Services* registeredServices() override {
    Lock lock(mutex);
    return new Test::Services(services);
  }

 private:
  const std::string dcd;
  std::mutex mutex;
  Test::Objects devices;
  Test::Services services;
};
