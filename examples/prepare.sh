# shellcheck shell=bash
# Installing and building, shared by the scripts that must work on a fresh machine. Source it.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

# install_packages NAME...: those of Debian's or Ubuntu's packages that are missing.
install_packages() {
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
    install_packages gcc libc6-dev cmake ninja-build pkg-config libglib2.0-dev libyaml-dev libcyaml-dev libjansson-dev \
        unixodbc-dev libpq-dev libssl-dev libmariadb-dev libcurl4-openssl-dev libavro-dev libzstd-dev libsnappy-dev libisal-dev \
        libbz2-dev libkrb5-dev liblz4-dev liblzma-dev libbrotli-dev libxxhash-dev libzookeeper-st-dev libsqliteodbc sqlite3
}

# build FOLDER CMAKE-OPTION...: prints the compiler's output only if it fails.
build() {
    local folder=$root/$1 output
    echo "Building $1/bin/agent"
    output=$(cmake -S "$root" -B "$folder" "${@:2}" 2>&1 && cmake --build "$folder" -j "$(nproc)" 2>&1) ||
        { echo "$output" >&2 && return 1; }
}
export CMAKE_GENERATOR=Ninja
