# shellcheck shell=bash
# Completion of pmtap for bash 4.2 or later. The build appends _pmtap_table, from the commands' own
# tables. The helpers use the variables of _pmtap.

declare -gA _pmtap_table

# Bash parts words at "=" and ":" too. This joins them again, up to the cursor.
_pmtap_split() {
    local line=${COMP_LINE:0:COMP_POINT} piece
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
        if [[ $line == [[:space:]]* || ${#words[@]} == 0 ]]; then
            words+=("$piece")
        else
            words[${#words[@]} - 1]+=$piece
        fi
        line=${line#*"$piece"}
    done
    [[ $line == [[:space:]]* || ${#words[@]} == 0 ]] && words+=("")
    words[${#words[@]} - 1]+=${line#"${line%%[![:space:]]*}"}
    current=${words[${#words[@]} - 1]}
}

# Offers each word of $2 after $1, which has been typed. Bash replaces only the word's last piece.
_pmtap_offer() {
    local word candidates kept=${current%"$replaced"}
    read -ra candidates <<<"$2"
    for word in "${candidates[@]/#/$1}"; do
        [[ $word == "$current"* ]] && COMPREPLY+=("${word#"$kept"}")
    done
}

# Completes a value of the kind $2, which follows $1 in the current word.
_pmtap_value() {
    local rest=${current#"$1"}
    case $2 in
    words\ *) _pmtap_offer "$1" "${2#words }" ;;
    list\ *) _pmtap_offer "$1${rest%"${rest##*,}"}" "${2#list }" ;;
    paths) compopt -o default ;;
    directories) compopt -o dirnames ;;
    program)
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "$replaced")
        ;;
    setting)
        if [[ $rest == *=* ]]; then
            _pmtap_value "$1${rest%%=*}=" "${_pmtap_table["key ${rest%%=*}"]-paths}"
        else
            compopt -o nospace
            _pmtap_offer "$1" "${_pmtap_table[keys]}"
        fi
        ;;
    esac
}

_pmtap_arguments() {
    local name=$1 operands=${_pmtap_table["operands $1"]-none} takes_options=yes awaited='' word
    for word in "${words[@]:2:${#words[@]} - 3}"; do
        if [[ $awaited ]]; then
            awaited=''
        elif [[ $takes_options && $word == -- ]]; then
            takes_options=''
        elif [[ $takes_options && $word == -?* ]]; then
            awaited=${_pmtap_table["value $name $word"]-}
        elif [[ $operands == program ]]; then
            operands=paths takes_options=''
        fi
    done
    if [[ $awaited ]]; then
        _pmtap_value '' "$awaited"
    elif [[ $takes_options && $current == --*=* ]]; then
        _pmtap_value "${current%%=*}=" "${_pmtap_table["value $name ${current%%=*}"]-}"
    elif [[ $takes_options && $current == -* ]]; then
        _pmtap_offer '' "${_pmtap_table["options $name"]-}"
    else
        _pmtap_value '' "$operands"
    fi
}

_pmtap() {
    local replaced=$2 words=() current
    COMPREPLY=()
    _pmtap_split
    if [[ ${#words[@]} == 2 ]]; then
        _pmtap_offer '' "${_pmtap_table[commands]} help --help --version"
    elif [[ ${#words[@]} == 3 && ${words[1]} == help ]]; then
        _pmtap_offer '' "${_pmtap_table[commands]}"
    elif [[ ${#words[@]} -gt 2 ]]; then
        _pmtap_arguments "${words[1]}"
    fi
    return 0
}

complete -F _pmtap pmtap
