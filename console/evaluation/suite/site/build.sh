set -e
settings=$(cat site.conf)
eval "$settings"
mkdir -p public
echo "<base href=\"$BASE_URL\"><h1>$(cat pages/title.txt)</h1>" > public/index.html
echo "wrote public/index.html"
