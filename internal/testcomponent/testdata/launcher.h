// Deploys an application as standard input dictates. A command is its number of
// words and then the words, each ended by a NUL. Its answer is one line on
// descriptor 3: "ok RESULT" or "failed REASON".
#pragma once

#include <signal.h>
#include <spawn.h>

#include <cstring>
#include <iostream>

#include "domain.h"

class Launcher {
 public:
  Launcher(CORBA::ORB_ptr orb, const Arguments& arguments) : orb(orb), domain(*new Domain(arguments)) {
    fcntl(answers, F_SETFD, FD_CLOEXEC);
    signal(SIGCHLD, SIG_IGN);  // like GPP, it leaves no zombies
    setenv("ORBInitRef", ("NameService=" + text(domain.namesReference())).c_str(), true);
  }

  // Returns when standard input ends.
  void obey() {
    for (std::string count; std::getline(std::cin, count, '\0');) {
      Words words(std::stoi(count));
      for (auto& word : words) std::getline(std::cin, word, '\0');
      try {
        dprintf(answers, "ok %s\n", run(words[0], Words(words.begin() + 1, words.end())).c_str());
      } catch (const CORBA::Exception& error) {
        dprintf(answers, "failed %s\n", error._name());
      } catch (const std::exception& error) {
        dprintf(answers, "failed %s\n", error.what());
      }
    }
  }

 private:
  using Words = std::vector<std::string>;
  static constexpr int answers = 3;

  std::string run(const std::string& command, const Words& words) {
    if (command == "registrar") return text(domain.registrarReference());
    if (command == "spawn") return std::to_string(spawn(words));  // PROGRAM ARGUMENT...
    if (command == "list") {                                      // IDENTIFIER SPD PID [BINDING]
      Member member{words[0], words[1], std::stoi(words[2])};
      if (words.size() > 3) member.reference = domain.await(words[3]);
      domain.application.add(member);
      return "";
    }
    // The others begin with a component's NAME_BINDING.
    Test::Component_var component = domain.await(words[0]);
    if (command == "link") {  // LIBRARY ARGUMENT...
      Test::Pairs pairs;
      for (size_t i = 2; i + 1 < words.size(); i += 2) {
        auto& pair = extend(pairs);
        pair.id = words[i].c_str();
        pair.value <<= words[i + 1].c_str();
      }
      Test::Host_var host = Test::Host::_narrow(component);
      host->executeLinked(words[1].c_str(), {}, pairs, {});
    } else if (command == "initialize") {
      component->initializeProperties({});
      component->initialize();
    } else if (command == "connect") {  // PORT PEER PORT ID
      CORBA::Object_var uses = component->getPort(words[1].c_str());
      CORBA::Object_var provides = domain.await(words[2])->getPort(words[3].c_str());
      Test::Output_var output = Test::Output::_narrow(uses);
      output->connectPort(provides, words[4].c_str());
    } else if (command == "start") {
      component->start();
    } else if (command != "await") {
      throw std::runtime_error("no such command");
    }
    return text(CORBA::Object::_duplicate(component));
  }

  std::string text(CORBA::Object_var object) { return CORBA::String_var(orb->object_to_string(object)).in(); }

  static pid_t spawn(Words words) {
    std::vector<char*> argv;
    for (auto& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    pid_t pid;
    int error = posix_spawn(&pid, argv[0], &files, &attributes, argv.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) throw std::runtime_error(strerror(error));
    return pid;
  }

  CORBA::ORB_ptr orb;
  Domain& domain;  // never freed, so no call can outlive it
};
