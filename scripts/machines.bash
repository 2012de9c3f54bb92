# Throwaway machines for the checks to source. Each has its own network, processes, host
# name and HOME, and what it writes to /etc, /usr, /var and /run goes when it does.

fail() { echo "${0##*/}: $*" >&2; exit 1; }

((EUID == 0)) || fail "namespaces take root; run it with sudo"
scratch=$(mktemp -d -p /tmp)
# The same path every time, so that Go's cache serves a clone there.
home=/var/scratch-home
declare -A machines=()
# More NAME=VALUE for the commands on a machine.
machine_env=()

trap 'halt_all; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

# released PATTERN prints the one file of dist/ that matches.
released() {
  local files
  mapfile -t files < <(compgen -G "$PWD/dist/$1")
  ((${#files[@]} == 1)) || fail "there is no dist/$1; run make dist PLATFORMS=linux/$(go env GOARCH)"
  echo "${files[0]}"
}

# await WHAT COMMAND... waits for something that must happen, however slow the machine.
await() {
  local what=$1 deadline=$((SECONDS + 60))
  shift
  until "$@" &>"$scratch/awaited"; do
    ((SECONDS < deadline)) || fail "gave up waiting for $what: $(<"$scratch/awaited")"
    sleep 0.1
  done
}

# init NAME LAYERS HOME is a machine's first process.
init() {
  set -e
  mount -t tmpfs tmpfs "$2"
  for top in etc usr var; do
    mkdir "$2/$top" "$2/$top.work"
    mount -t overlay overlay -o "lowerdir=/$top,upperdir=$2/$top,workdir=$2/$top.work" "/$top"
  done
  # This also hides the host's systemd from the package's scripts.
  mount -t tmpfs tmpfs /run
  mount -t sysfs sysfs /sys
  rm -rf /var/tmp/rh /var/lib/rh-agent
  mkdir "$3"
  hostname "$1"
  printf '127.0.0.1 localhost\n10.74.0.1 one\n10.74.0.2 two\n' >/etc/hosts
  ip link set lo up
  touch "$2.up"
  # Waiting collects orphans too.
  sleep infinity &
  wait
}

# boot NAME
boot() {
  local layers
  layers=$(mktemp -d -p "$scratch")
  unshare --mount --net --uts --pid --fork --kill-child --mount-proc \
    bash -c "$(declare -f init); init \"\$@\"" init "$1" "$layers" "$home" &
  machines[$1]=$!
  await "$1 to boot" test -e "$layers.up"
}

# boot_pair boots "one" and "two", with a cable between them.
boot_pair() {
  boot one
  boot two
  ip link add eth0 netns "${machines[one]}" type veth peer name eth0 netns "${machines[two]}"
  on one sh -c 'ip address add 10.74.0.1/24 dev eth0 && ip link set eth0 up'
  on two sh -c 'ip address add 10.74.0.2/24 dev eth0 && ip link set eth0 up'
}

# on NAME COMMAND... runs a command in that machine's HOME.
on() {
  local pid=${machines[$1]}
  shift
  nsenter --target "$pid" --mount --net --uts --pid="/proc/$pid/ns/pid_for_children" \
    env --ignore-environment --chdir="$home" HOME="$home" PATH=/usr/sbin:/usr/bin:/sbin:/bin "${machine_env[@]}" "$@"
}

# The end of a machine's first process ends all its others.
halt_all() {
  ((${#machines[@]} > 0)) || return 0
  { kill -KILL "${machines[@]}" && wait "${machines[@]}"; } 2>/dev/null || true
  machines=()
}
