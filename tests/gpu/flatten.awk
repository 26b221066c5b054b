# Turns a JSON report into lines of "PATH<tab>VALUE", with the parts of a path parted by "|".
# An item of a list goes by its name or region path if it begins with one, and else by its number.
function path(    i, text) {
    text = key[1]
    for (i = 2; i <= depth; i++)
        text = text "|" key[i]
    return text
}

function take(value) {
    if (is_list[depth] && key[depth - 1] == "path" && is_list[depth - 2])
        key[depth - 2] = item[depth] ? key[depth - 2] "/" value : value
    else if (key[depth] == "name" && is_list[depth - 1])
        key[depth - 1] = value
    else
        print path() "\t" value
}

{
    for (rest = $0; match(rest, /"([^"\\]|\\.)*"|[][{},]|[-+.0-9A-Za-z]+/); ) {
        token = substr(rest, RSTART, RLENGTH)
        rest = substr(rest, RSTART + RLENGTH)
        text = token ~ /^"/ ? substr(token, 2, length(token) - 2) : token
        if (token == "{" || token == "[") {
            is_list[++depth] = token == "["
            key[depth] = item[depth] = 0
            wants_key = token == "{"
        } else if (token == "}" || token == "]") {
            depth--
            wants_key = 0
        } else if (token == ",") {
            wants_key = !is_list[depth]
            key[depth] = ++item[depth]
        } else if (wants_key) {
            key[depth] = text
            wants_key = 0
        } else {
            take(text)
        }
    }
}
