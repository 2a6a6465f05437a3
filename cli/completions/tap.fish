# Add to ~/.config/fish/config.fish: tap completions fish | source
function __tap_words
    set -l current (commandline -ct)
    tap completions --after -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c tap -a '(__tap_words)'
