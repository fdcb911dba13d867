divide() {
  echo $(($1 / $2))
}
