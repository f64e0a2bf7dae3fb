# Announces a release to every customer.
cat VERSION >> releases.txt
