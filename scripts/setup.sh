# Sourced by scripts/test and scripts/bench: installs what they need, and puts it on the PATH.

cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"

install_debian_packages() {
    local missing=() package sudo=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here, so tests that need these will skip: ${missing[*]}" >&2
        return 0
    fi
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_debian_packages openmpi-bin libopenmpi-dev mpich libmpich-dev iproute2 chromium
python3 -c 'import ensurepip' 2>/dev/null || install_debian_packages python3-venv
if command -v apt-get >/dev/null; then
    export RINGFIELD_REQUIRE_MPI=1
fi

environment="$CARGO_TARGET_DIR/python"
if ! cmp -s scripts/requirements.txt "$environment/requirements.txt"; then
    python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet -r scripts/requirements.txt
    cp scripts/requirements.txt "$environment/"
fi
export PATH="$environment/bin:$PATH"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
