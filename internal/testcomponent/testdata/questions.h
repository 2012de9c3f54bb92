// Questions that a component puts to its Application and its DomainManager.
#pragma once

#include "journal.h"

inline CORBA::ORB_ptr orb;

class Questions {
 public:
  CORBA::Object_var application, domain;

  // Returns the answer, or the name of the exception.
  std::string ask(const std::string& question, const std::string& loggingURI) const {
    try {
      if (question == "names") return names();
      if (question == "components") return components();
      if (question == "logging") return logging(loggingURI);
      Test::Manager_var manager = Test::Manager::_narrow(domain);
      if (CORBA::is_nil(manager)) return "nil";
      if (question == "connectionMgr") return CORBA::is_nil(manager->connectionMgr()) ? "nil" : "served";
      Test::Allocator_var allocations = Test::Allocator::_narrow(manager->allocationMgr());
      if (question.rfind("allocate ", 0) == 0) return allocate(allocations, atoi(question.c_str() + 9));
      if (question.rfind("deallocate ", 0) == 0) return deallocate(allocations, question.substr(11));
      return read(manager->fileMgr(), question);
    } catch (const CORBA::Exception& error) {
      return error._name();
    }
  }

 private:
  std::string names() const {
    Test::Application_var own = Test::Application::_narrow(application);
    return std::string(own->name()) + "," + own->identifier() + "," + own->profile() + (own->aware() ? ",aware" : "");
  }

  // It calls each component, to show that its reference works.
  std::string components() const {
    Test::Manager_var manager = Test::Manager::_narrow(domain);
    Test::Catalog_var all = manager->applications();
    std::string list;
    for (CORBA::ULong i = 0; i < all->length(); i++) {
      Test::Roll_var roll = all[i]->registeredComponents();
      for (CORBA::ULong j = 0; j < roll->length(); j++) {
        if (!roll[j].who->_non_existent()) list += std::string(roll[j].id) + ",";
      }
    }
    return list;
  }

  // Returns the allocation's id if its device answers, or "none".
  static std::string allocate(Test::Allocator_ptr allocations, CORBA::Long credits) {
    Test::Requests requests;
    requests.length(1);
    requests[0].wanted.length(1);
    requests[0].wanted[0].id = "credits";
    requests[0].wanted[0].value <<= credits;
    Test::Responses_var responses = allocations->allocate(requests);
    return responses->length() == 0 || responses[0].device->_non_existent() ? "none" : responses[0].id.in();
  }

  // Returns how many allocations are left.
  static std::string deallocate(Test::Allocator_ptr allocations, const std::string& id) {
    Test::Strings ids;
    ids.length(1);
    ids[0] = id.c_str();
    allocations->deallocate(ids);
    Test::Standings_var left = allocations->allocations(Test::Strings());
    return std::to_string(left->length());
  }

  static std::string logging(const std::string& uri) {
    size_t query = uri.find("?fs=");
    if (query == std::string::npos) return uri;
    return read(orb->string_to_object(uri.c_str() + query + 4), uri.substr(4, query - 4));
  }

  static std::string read(CORBA::Object_ptr object, const std::string& name) {
    Test::Files_var files = Test::Files::_narrow(object);
    Test::File_var file = files->open(name.c_str(), true);
    Test::Bytes_var data;
    file->read(data, file->sizeOf());
    file->close();
    return std::string(reinterpret_cast<char*>(data->get_buffer()), data->length());
  }
};
