#!/bin/sh
# What `make demo-watch` shows. Run from the top of the project: examples/watch/demo.sh PROFDB
set -eu

program=$(realpath "$1")
folder=build/demo-watch
rm -rf "$folder"
mkdir -p "$folder/shop"
cp examples/watch/shop.go "$folder/shop"
cd "$folder"

service='' server=''
trap 'kill $service $server 2>/dev/null; wait' EXIT
trap 'exit 1' INT TERM

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
git() {
    command git -C shop -c user.name=demo -c user.email=demo@example.com "$@"
}

# commit SUBJECT SED-SCRIPT
commit() {
    sed -i "$2" shop/shop.go
    git add shop.go
    git commit -qm "$1"
}

# await PATTERN FILE
await() {
    tries=600
    until grep -qs "$1" "$2"; do
        [ $((tries -= 1)) -gt 0 ] || { echo "Gave up waiting for '$1' in $folder/$2" && exit 1; }
        sleep 0.1
    done
}

deploy() {
    version=$(git rev-parse --short HEAD)
    (cd shop && go build -o "../shop-$version" shop.go)
    old=$service
    "./shop-$version" >"address-$version" &
    service=$!
    await : "address-$version"
    printf '[{"targets": ["%s"], "labels": {"job": "shop", "version": "%s"}}]\n' \
        "$(cat "address-$version")" "$version" >targets.new
    mv targets.new targets.json
    [ -z "$old" ] || kill "$old"
}

git init -q -b main
commit 'Open the shop' ''
echo "Deploying a small Go service, and watching it for 20 seconds:"
deploy
set -- serve --watch --scrape targets.json --scrape-interval 1s --source shop --listen 127.0.0.1:0
echo "\$ profdb $*"
"$program" --db db "$@" 2>server.log &
server=$!
await 'listening on' server.log
sleep 20

commit 'Show more of the signature' 's/signature\[:4\]/signature[:8]/'
commit 'Find products that are out of order' '/sort.SearchInts/c\
	for i := range products {\
		if products[i] == code {\
			return i\
		}\
	}\
	return -1
/"sort"/d'
commit 'Explain findProduct' '/^func findProduct/a\
	// Gives its place in the catalogue.'
printf '\nDeploying three more commits, of which one is slow:\n'
git --no-pager log --reverse --format='  %h %s' HEAD~3..
deploy

await 'Regression:.*findProduct' server.log
printf '\nThe server logs this, as it would tell a webhook:\n'
grep -o 'Regression:.*' server.log
sleep 3 # for a chart with more than three bars after the step
printf '\n$ profdb report --source shop\n'
"$program" --db db report --source shop >report.txt || [ $? -eq 3 ]
cat report.txt
grep -q "$(git rev-parse --short HEAD~1)" report.txt
printf '\nTo see it in a browser: profdb serve --db %s/db --source %s/shop\n' "$folder" "$folder"
