#!/bin/sh
# export-page.sh SCRIPT STYLE...: writes the exported HTML file up to the place where its data goes.
# Its security policy lets nothing run but this script, and nothing be fetched.
set -eu

script=$(cat "$1")
shift
style=$(cat "$@")

digest() {
    printf %s "$1" | sha256sum | cut -c1-64 | tr a-f A-F | basenc --base16 -d | base64 | grep .
}

# Here a failure stops the build. In the text below it would give a page whose script is refused.
script_digest=$(digest "$script")
style_digest=$(digest "$style")

cat <<END
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; \
script-src 'sha256-$script_digest'; style-src 'sha256-$style_digest'; img-src data:">
<title>profdb</title>
<link rel="icon" href="data:,">
<style>$style</style>
<script type="module">$script</script>
<body>
<noscript>This report needs JavaScript. The SVG and Markdown formats do not.</noscript>
END
