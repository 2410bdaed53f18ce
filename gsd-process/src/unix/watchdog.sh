# shellcheck shell=sh disable=SC2086
# Reads a tree's mark and its leader's id, then ends the tree when input ends.
trap '' HUP INT TERM
read -r mark || exit
read -r leader
read -r _
PATH=$PATH:/usr/bin:/bin

marked() {
  if [ -e /proc/self/environ ]; then
    grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps -axwwE -o pid=,command= | while read -r id rest; do
      case $rest in *"$mark"*) echo "$id" ;; esac
    done
  fi
}

# Prints the id, parent and group of every process.
table() {
  if [ -e /proc/self/stat ]; then
    cat /proc/[0-9]*/stat | sed 's/ (.*) . / /'
  else
    ps -ax -o pid=,ppid=,pgid=
  fi
}

for signal in TERM KILL KILL; do
  members="$leader $members $(marked | tr '\n' ' ')"
  processes=$(table)
  while
    more=$(echo "$processes" | while read -r id parent group _; do
      case " $members " in
        *" $id "*) ;;
        *" $parent "* | *" $group "*) printf '%s ' "$id" ;;
      esac
    done)
    [ -n "$more" ]
  do
    members="$members $more"
  done
  kill -s $signal $members
  [ $signal = KILL ] || sleep 0.3
done
