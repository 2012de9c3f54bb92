// A FRONTEND device. It sends each tuner's frequency, in MHz, to the connections whose ids are allocated on that tuner.
#pragma once

#include <algorithm>
#include <vector>

#include "device.h"

class Tuner : public virtual POA_Test::Tuner, public ::Device {
 public:
  explicit Tuner(const Arguments& arguments) : ::Device(arguments), channels(std::stoi(argument(arguments, "TUNERS"))) {
    CORBA::Object_var port = getPort("out");
    output = currentOutputs()["out"];
    output->packetFor = [this](const std::string& id) -> std::optional<std::string> {
      Lock lock(mutex);
      Channel* channel = find(id);
      if (!channel) return {};
      return std::to_string(long(channel->frequency / 1e6));
    };
  }

  CORBA::Boolean allocateCapacity(const Test::Pairs& asked) override {
    Lock lock(mutex);
    Request request(asked[0]);
    bool granted = request.credits ? request.credits <= credits : join(request);
    if (granted) credits -= request.credits;
    journal.record(granted ? "allocated" : "refused", request.id);
    return granted;
  }

  // As in REDHAWK, a controller takes its listeners and all their connections with it.
  void deallocateCapacity(const Test::Pairs& asked) override {
    Lock lock(mutex);
    Request request(asked[0]);
    journal.record("deallocated", request.id);
    credits += request.credits;
    if (request.credits) return;
    Channel* channel = find(request.id);
    if (!channel) throw Test::BadCapacity("no such allocation", asked);
    auto first = std::find(channel->ids.begin(), channel->ids.end(), request.id);
    auto last = first == channel->ids.begin() ? channel->ids.end() : first + 1;
    for (auto id = first; id != last; id++) output->drop(*id);
    channel->ids.erase(first, last);
  }

  void query(Test::Pairs& asked) override {
    std::string id = asked.length() == 1 ? asked[0].id.in() : "";
    if (id != "credits" && id != "FRONTEND::tuner_status") return ::Device::query(asked);
    Lock lock(mutex);
    if (id == "credits") asked[0].value <<= credits;
    else asked[0].value <<= status();
  }

 private:
  struct Channel {
    double frequency = 0, rate = 0;
    std::vector<std::string> ids;  // the controller's first
  };

  // Reads a tuner_allocation, a listener_allocation or an amount of credits. Each value must have just the type that FRONTEND defines.
  struct Request {
    explicit Request(const Test::Pair& asked) : id(asked.id.in()) {
      const Test::Pairs* fields;
      if (asked.value >>= credits) return;
      if (!(asked.value >>= fields)) throw Test::BadCapacity("not a struct", {});
      for (CORBA::ULong i = 0; i < fields->length(); i++) {
        std::string name = strrchr((*fields)[i].id, ':') + 1;
        const CORBA::Any& value = (*fields)[i].value;
        const char* text;
        if ((name == "allocation_id" || name == "listener_allocation_id") && (value >>= text)) id = text;
        if (name == "existing_allocation_id" && (value >>= text)) existing = text;
        if (name == "center_frequency") value >>= frequency;
        if (name == "sample_rate") value >>= rate;
        if (name == "device_control") value >>= CORBA::Any::to_boolean(controls);
      }
    }

    std::string id, existing;
    double frequency = 0, rate = 0;
    CORBA::Boolean controls = false;
    CORBA::Long credits = 0;
  };

  // Its status does not tell that it has no rate above 3 MS/s, so only an allocation shows that.
  bool join(const Request& request) {
    if (find(request.id)) throw Test::BadCapacity("the id is in use", {});
    for (Channel& channel : channels) {
      bool tunes = request.controls && channel.ids.empty() && request.rate <= 3e6;
      bool hears = request.existing.empty() ? channel.frequency == request.frequency : find(request.existing) == &channel;
      if (tunes) channel = {request.frequency, request.rate};
      if (tunes || !request.controls && !channel.ids.empty() && hears) {
        channel.ids.push_back(request.id);
        return true;
      }
    }
    return false;
  }

  Channel* find(const std::string& id) {
    for (Channel& channel : channels) {
      if (std::count(channel.ids.begin(), channel.ids.end(), id)) return &channel;
    }
    return nullptr;
  }

  CORBA::AnySeq status() {
    CORBA::AnySeq entries;
    for (Channel& channel : channels) {
      Test::Pairs fields;
      auto add = [&](const std::string& name, auto value) {
        auto& field = extend(fields);
        field.id = ("FRONTEND::tuner_status::" + name).c_str();
        field.value <<= value;
      };
      std::string ids;
      for (auto& id : channel.ids) ids += (ids.empty() ? "" : ",") + id;
      add("tuner_type", "RX_DIGITIZER");
      add("allocation_id_csv", ids.c_str());
      add("center_frequency", channel.frequency);
      add("sample_rate", channel.rate);
      add("available_frequency", "24000000.000000-1766000000.000000");
      extend(entries) <<= fields;
    }
    return entries;
  }

  std::mutex mutex;
  std::vector<Channel> channels;
  CORBA::Long credits = 10;
  Output* output;
};
