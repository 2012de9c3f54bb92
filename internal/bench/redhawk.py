"""Times the waveform /waveforms/chain.sad.xml under REDHAWK's own managers, and the floor.

It runs on REDHAWK's Python 2, in the folder for its logs, and prints both lists of seconds as JSON.
The arguments are the number of rounds, and the paths of the components' programs.
"""
import json
import os
import subprocess
import sys
import time

import CosNaming
from omniORB import CORBA
from ossie.utils import redhawk

rounds, programs = int(sys.argv[1]), sys.argv[2:]
sdrroot = os.environ['SDRROOT']
log = open('output', 'a')


def start(*command):
    return subprocess.Popen(command, stdout=log, stderr=log)


def await_result(attempt, pause=0.1):
    """Repeats attempt until it returns something. The benchmark ends this script if that takes too long."""
    while True:
        try:
            result = attempt()
            if result:
                return result
        except Exception:
            pass
        time.sleep(pause)


def launch_by_hand(orb, names, number):
    """Starts all programs at once, and waits only until each has bound its name."""
    context = names.bind_new_context([CosNaming.NameComponent('floor%d' % number, '')])
    reference = orb.object_to_string(context)
    began = time.time()
    processes = [start(program, 'COMPONENT_IDENTIFIER', 'c%d' % i, 'NAME_BINDING', 'c%d' % i, 'NAMING_CONTEXT_IOR', reference)
                 for i, program in enumerate(programs)]
    await_result(lambda: len(context.list(len(programs))[0]) == len(programs), pause=0.002)
    took = time.time() - began
    for process in processes:
        process.kill()
        process.wait()
    return took


def launch_by_domain(domain):
    """Calls the DomainManager directly, so that none of the time is spent in Python's model of it."""
    began = time.time()
    application = domain.ref.createApplication('/waveforms/chain.sad.xml', 'chain', [], [])
    application.start()
    took = time.time() - began
    application.releaseObject()
    return took


start('omniNames', '-start', '-datadir', '.')
orb = CORBA.ORB_init()
names = await_result(lambda: orb.resolve_initial_references('NameService')._narrow(CosNaming.NamingContext))
start('omniEvents', '-f', '-l', os.getcwd())
await_result(lambda: not orb.resolve_initial_references('EventService')._non_existent())
start('nodeBooter', '-D', '-sdrroot', sdrroot)
domain = await_result(lambda: redhawk.attach('REDHAWK_DEV', connectDomainEvents=False))
start('nodeBooter', '-d', '/nodes/bench.dcd.xml', '-sdrroot', sdrroot)
await_result(lambda: domain.ref._get_deviceManagers()[0]._get_registeredDevices())
time.sleep(2)  # The GPP is still being set up when it is first listed.

print(json.dumps({
    'managers': [launch_by_domain(domain) for _ in range(rounds)],
    'floor': [launch_by_hand(orb, names, number) for number in range(rounds)],
}))
sys.stdout.flush()
os._exit(0)  # The ORB would wait for the managers' connections.
