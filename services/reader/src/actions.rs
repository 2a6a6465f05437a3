//! Tells a link that changes something, such as "Log out" or "Delete", from one that leads to a page.
//!
//! Following such a link while signed in does harm that cannot be undone, whereas a skipped page is reported to the
//! user. So a doubtful link is skipped. An article about deleting is told apart by its length, since an action is named
//! in a few words.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use percent_encoding::percent_decode_str;
use regex::Regex;
use tap_base::credentials::is_credential_parameter;
use tap_base::text::excerpt;
use tap_markdown::Link;
use url::Url;

use crate::site::route_of;

/// Words that end a login or destroy data. They count anywhere in a short name.
const DESTRUCTIVE_WORDS: &str = "log ?(me )?(out|off)|sign ?(me )?(out|off)|end session|delete|del|destroy|remove|erase|purge|wipe|\
    discard|unsubscribe|deactivate|revoke|terminate|unlink|disconnect|unfollow|unfriend|unstar|unwatch|unlike|unpublish|\
    abmelden|ausloggen|löschen|loeschen|entfernen|kündigen|abbestellen|déconnexion|deconnexion|déconnecter|supprimer|effacer|\
    désabonner|cerrar sesión|salir|eliminar|borrar|darse de baja|sair|excluir|apagar|remover|terminar sessão|esci|disconnetti|\
    elimina|cancella|rimuovi|uitloggen|afmelden|verwijder(en)?|logga ut|logg ut|log ud|ta bort|radera|slett?|kirjaudu ulos|\
    poista|wyloguj|usuń|odhlásit|smazat|çıkış|sil|keluar|hapus|đăng xuất|xóa|выйти|выход|удалить|вийти|видалити|отписаться|\
    αποσύνδεση|διαγραφή|خروج|حذف|התנתק(ות)?|מחק";
/// Verbs that are also nouns and topics, so they count only at the start of a name.
const LEADING_VERBS: &str = "cancel|close|reopen|approve|reject|accept|decline|deny|confirm|resolve|publish|enable|disable|activate|\
    suspend|ban|unban|block|unblock|lock|unlock|mute|unmute|hide|flag|pin|unpin|follow|subscribe|star|watch|like|upvote|\
    downvote|unvote|vote|join|leave|toggle|reset|clear|empty|restore|restart|reboot|shutdown|stop|kill|refund|pay|buy|resend|\
    dismiss|duplicate|regenerate|rotate|impersonate|unarchive|archive|trash|mark|(add|move) to|switch (to|user|account)";
/// Words that name a page more often than an action when they appear in a URL.
const PAGE_WORDS: [&str; 8] = ["watch", "archive", "trash", "star", "pin", "block", "flag", "mark"];
/// Action words that are matched without word boundaries, for languages such as Chinese, Japanese and Thai.
const UNSPACED_WORDS: &str = "退出|注销|註銷|登出|删除|刪除|移除|清空|取消|退订|ログアウト|サインアウト|削除|退会|解除|로그아웃|삭제|탈퇴|취소|ออกจากระบบ|ลบ";
/// Words that show a name to be a topic, even if it also has an action word.
const TOPIC_WORDS: &str = "how|why|what|when|about|guide|faq|policy|history|log of";

const MAX_LABEL_WORDS: usize = 5;
const MAX_ADDRESS_WORDS: usize = 3;
const MAX_UNSPACED_CHARS: usize = 10;

static ACTION: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r"\b({DESTRUCTIVE_WORDS})\b|^({LEADING_VERBS})\b")));
static UNSPACED_ACTION: LazyLock<Regex> = LazyLock::new(|| compile(UNSPACED_WORDS));
static TOPIC: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r"\b({TOPIC_WORDS})\b")));
/// Matches action words that are joined to others, as in `deleteuser.php`.
static JOINED_ACTION: LazyLock<Regex> =
    LazyLock::new(|| compile("log(out|off)|sign(out|off)|^(delete|remove|destroy)[^ds ]|delete$"));

pub fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Returns the reason why the link seems to change something, or `None` if it seems safe to follow.
pub fn why_action(link: &Link) -> Option<String> {
    let action_label =
        link.labels.iter().find(|label| is_action_name(label, MAX_LABEL_WORDS) && !is_page_name(label, &link.url));
    action_label
        .map(|label| format!("it says {:?}", excerpt(label, 40)))
        .or_else(|| link.is_action.then(|| "it is marked as an action".into()))
        .or_else(|| why_action_address(&link.url))
}

/// Like `why_action`, but from the URL alone.
pub fn why_action_address(url: &Url) -> Option<String> {
    let pairs: Vec<_> = url.query_pairs().collect();
    if let Some((name, _)) = pairs.iter().find(|(name, value)| is_token(name, value)) {
        return Some(format!("it carries the token `{}`", excerpt(name, 40)));
    }
    let parts =
        [url.path(), route_of(url).unwrap_or_default()].into_iter().flat_map(|path| path.split(['/', ';', '?']));
    let segments = parts.map(|segment| percent_decode_str(segment).decode_utf8_lossy());
    let is_search = |name: &str| ["q", "s", "query", "search", "tag"].contains(&name);
    let in_query = pairs.into_iter().filter(|(name, _)| !is_search(name)).flat_map(|(name, value)| [name, value]);
    let mut names = segments.chain(in_query).map(|part| part.split('.').next().unwrap_or_default().to_owned());
    let is_action = |name: &String| {
        let words = name.to_snake_case();
        let is_topic =
            words.split('_').next().is_some_and(|first| PAGE_WORDS.contains(&first)) && !words.contains("read");
        (is_action_name(&words, MAX_ADDRESS_WORDS) && !is_topic)
            || (!words.contains('_') && JOINED_ACTION.is_match(&words))
    };
    names.find(is_action).map(|name| format!("its address says {:?}", excerpt(&name, 40)))
}

/// Returns the URL without credentials, tokens or fragment, so that it is safe to show and the user can pass it to
/// `--allow-link`.
pub fn without_tokens(url: &Url) -> Url {
    let (mut bare, kept) = (url.clone(), url.query_pairs().filter(|(name, value)| !is_token(name, value)));
    _ = (bare.set_username(""), bare.set_password(None), bare.set_query(None), bare.set_fragment(None));
    kept.for_each(|(name, value)| _ = bare.query_pairs_mut().append_pair(&name, &value));
    bare
}

/// Whether a query parameter is a credential or a CSRF token. Some sites call theirs only a hash, or use a name that
/// ends in `nonce`.
fn is_token(name: &str, value: &str) -> bool {
    let is_hash = ["hash", "h", "fkey", "formkey", "form_key", "tok", "once"].contains(&name) && value.len() >= 8;
    !value.is_empty() && (is_credential_parameter(name, value) || is_hash || name.ends_with("nonce"))
}

fn is_action_name(name: &str, max_words: usize) -> bool {
    let lower = name.to_lowercase();
    let words: Vec<_> =
        lower.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let text = words.join(" ");
    let is_short = words.len() <= max_words
        || words[..1].iter().any(|first| ["delete", "remove", "log", "sign"].contains(first))
            && max_words == MAX_LABEL_WORDS;
    (is_short && ACTION.is_match(&text) && !TOPIC.is_match(&text))
        || (text.chars().count() <= MAX_UNSPACED_CHARS && UNSPACED_ACTION.is_match(&text))
}

/// Whether an ambiguous label names a page. "Archive" is a page if it leads to `/archive`, but an action if it leads to
/// `/mail/7/archive`.
fn is_page_name(label: &str, url: &Url) -> bool {
    let label = label.to_lowercase();
    PAGE_WORDS.contains(&&*label)
        && !url.as_str()[url[..url::Position::BeforePath].len()..]
            .contains(|character: char| character.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn why(label: &str, path: &str) -> Option<String> {
        let url = Url::parse("https://desk.example").unwrap().join(path).unwrap();
        why_action(&Link { url, labels: vec![label.into()], is_action: false })
    }

    #[test]
    fn an_action_is_known_by_its_words_its_address_or_its_token() {
        let by_words =
            ["Log out", "Sign out (ada)", "× Delete", "Mark all as read", "Konto löschen", "退出登录", "Archive"];
        for label in by_words.into_iter().chain(["Delete this note and all of its replies", "Add to cart"]) {
            assert!(why(label, "/go/7").is_some(), "{label}");
        }
        let by_address =
            ["/users/sign_out", "/notes/1/delete", "/deleteuser.php?id=1", "/?action=logout", "/?do=removeItem"];
        for path in
            by_address.into_iter().chain(["/go?_wpnonce=ab12", "/go?sesskey=x1", "/orders/7/cancel", "/?delete=7"])
        {
            assert!(why("", path).is_some(), "{path}");
        }
    }

    #[test]
    fn a_page_about_an_action_is_none() {
        for (label, path) in [
            ("How to delete an account", "/help/how-to-delete-an-account"),
            ("Deleted items", "/notes/deleted"),
            ("Archive", "/archive"),
            ("Closed tickets", "/tickets?state=closed&page_token=a1b2c3d4e5f6a7b8c9"),
            ("Payments", "/payments?q=refund"),
            ("Catalog outline", "/catalog-outline"),
            ("Why we like rowing boats so much", "/watch?v=1"),
        ] {
            assert_eq!(why(label, path), None, "{label}");
        }
    }
}
