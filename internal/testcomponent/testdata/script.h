// A stand-in for a user's script, which finds a domain through a naming service.
#pragma once

#include <iostream>

#include "samples.h"

// It prints what it is sent, and for a packet whether the samples count up.
class PrintingSink : public POA_Bulk::Input {
  void pushSRI(const Bulk::SRI& facts) override {
    CORBA::Double frequency = 0;
    facts.keywords[0].value >>= frequency;
    std::cout << "sri " << facts.stream << " " << facts.xdelta << " " << frequency << std::endl;
  }

  void pushPacket(const Bulk::Floats& data, const Bulk::Time& at, CORBA::Boolean last, const char* stream) override {
    CORBA::ULong right = 0;
    while (right < data.length() && data[right] == right) right++;
    if (last) std::cout << "end " << stream << std::endl;
    else std::cout << right << " samples at " << at.whole + at.fraction << std::endl;
  }
};

// It prints the type of each event.
class PrintingListener : public POA_Bulk::Listener {
  void push(const CORBA::Any& event) override { std::cout << event.type()->name() << std::endl; }
};

inline void act(const std::string& action, Test::Component_ptr component) {
  Test::Pairs gain;
  extend(gain).id = "gain";
  if (action == "get") {
    component->query(gain);
    CORBA::Short value = 0;
    gain[0].value >>= value;
    std::cout << "gain " << value << std::endl;
  } else if (action == "set") {
    gain[0].value <<= CORBA::Short(5);
    component->configure(gain);
  } else if (action == "stop") {
    component->stop();
  } else if (action == "initialize") {
    component->initialize();
  } else if (action == "release") {
    component->releaseObject();
  } else if (action == "disconnect") {
    Test::Output::_narrow(component->getPort("out"))->disconnectPort("c");
  } else if (action == "sink") {
    Test::Output::_narrow(component->getPort("samples"))->connectPort((new PrintingSink)->_this(), "mine");
    pause();
  }
}

// It prints the components of all applications, acts on the one whose identifier is ON, and prints any refusal.
inline void runScript(CORBA::ORB_ptr orb, const Arguments& arguments) {
  std::string name = "corbaname::" + argument(arguments, "SCRIPT") + "#REDHAWK_DEV/REDHAWK_DEV", action = argument(arguments, "DO");
  try {
    Test::Manager_var domain = Test::Manager::_narrow(orb->string_to_object(name.c_str()));
    Bulk::Domain_var manager = Bulk::Domain::_unchecked_narrow(orb->string_to_object(name.c_str()));
    if (action == "create") manager->createApplication("/w.sad.xml", "w", {}, {});
    if (action == "listen") {
      manager->registerWithEventChannel((new PrintingListener)->_this(), "mine", "ODM_Channel");
      std::cout << "listening" << std::endl;
      pause();
    }
    Test::Catalog_var applications = domain->applications();
    for (CORBA::ULong i = 0; i < applications->length(); i++) {
      Test::Roll_var roll = applications[i]->registeredComponents();
      for (CORBA::ULong j = 0; j < roll->length(); j++) {
        std::cout << roll[j].id << std::endl;
        if (argument(arguments, "ON") == roll[j].id.in()) act(action, Test::Component::_narrow(roll[j].who));
      }
    }
  } catch (const Bulk::NotCreated& refusal) {
    std::cout << refusal.why << std::endl;
  } catch (const Test::CannotRelease& refusal) {
    std::cout << refusal.why[0] << std::endl;
  } catch (const Test::CannotStop& refusal) {
    std::cout << refusal.why << std::endl;
  } catch (const Test::BadValues& refusal) {
    std::cout << refusal.why << std::endl;
  } catch (const Test::BadConnection& refusal) {
    std::cout << refusal.why << std::endl;
  } catch (const CORBA::SystemException& failure) {
    std::cout << failure._name() << std::endl;
  }
}
