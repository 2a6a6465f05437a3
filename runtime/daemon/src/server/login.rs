//! Creates, exports, imports and removes the logins of our own profiles.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tap_base::{Code, Error, Result};
use tap_chrome::OriginData;
use tap_net::{Cookie, site_of};
use url::Url;

use super::instance::Instance;
use super::lease::Lease;
use crate::profile::{OriginStorage, StorageItem};
use crate::{Login, LoginExport, Profile};

/// How often to check for cookies that a script has set.
const COOKIE_POLL: Duration = Duration::from_millis(250);
const TAB_POLL: Duration = Duration::from_millis(25);

/// Waits until the user's tab has closed. Closing the window drops some cookies, so they are saved whenever a page may
/// have set one.
pub async fn watch(lease: &Lease) -> Result<()> {
    loop {
        let tab = lease.tab();
        let cookie_change = tab.map(|tab| tab.next_cookie_change());
        lease.instance.save_cookies_if_alive().await?;
        match (tab, cookie_change) {
            (Some(tab), _) if !tab.is_open() => return Ok(()),
            (_, Some(cookie_change)) => _ = tokio::time::timeout(COOKIE_POLL, cookie_change).await,
            _ => tokio::time::sleep(TAB_POLL).await,
        }
    }
}

/// Returns the login that the user has made. It is not saved here, since the caller has to check it first.
pub async fn finish(lease: &Lease, url: &Url) -> Result<Login> {
    lease.instance.save_cookies_if_alive().await?;
    Ok(Login::new(url, lease.tab().map(|tab| tab.origins()).unwrap_or_default()))
}

/// Exports one site's login or, with no site, the whole profile's logins and cookies.
pub async fn export(instance: &Instance, site: Option<&str>) -> Result<LoginExport> {
    let logins = match site {
        Some(site) => vec![find(profile(instance)?, site)?],
        None => profile(instance)?.logins()?,
    };
    let mut cookies = instance.browser.cookies().await?;
    cookies.retain(|cookie| site.is_none() || logins.iter().any(|login| login.owns_cookie(cookie)));
    let (mut origins, mut all_skipped) = (vec![], 0);
    for origin in logins.iter().flat_map(|login| &login.origins).collect::<BTreeSet<_>>() {
        let OriginData { items, databases, skipped } = origin_data(instance, origin, None).await?;
        all_skipped += skipped;
        let local_storage = items.into_iter().map(|(name, value)| StorageItem { name, value }).collect();
        origins.push(OriginStorage { origin: origin.clone(), local_storage, indexed_db: databases });
    }
    Ok(LoginExport { logins, cookies, origins, skipped: (all_skipped > 0).then_some(all_skipped) })
}

/// Imports logins, and returns the number of cookies that the browser refused.
pub async fn import(
    instance: &Instance,
    LoginExport { mut logins, cookies, origins, .. }: LoginExport,
) -> Result<usize> {
    let profile = profile(instance)?;
    if logins.is_empty() {
        logins = infer_logins(&cookies, &origins);
    }
    let refused = instance.browser.set_cookies(&cookies).await;
    for OriginStorage { origin, local_storage, indexed_db } in origins {
        let items = local_storage.into_iter().map(|item| (item.name, item.value)).collect();
        origin_data(instance, &origin, Some(&OriginData { items, databases: indexed_db, skipped: 0 })).await?;
    }
    instance.save_cookies().await?;
    logins.into_iter().try_for_each(|login| profile.save_login(login)).map(|()| refused)
}

/// Removes the site's own cookies and storage. Those of a service that it signs in through may serve others.
pub async fn forget(instance: &Instance, site: &str) -> Result<()> {
    let profile = profile(instance)?;
    let mut login = find(profile, site)?;
    login.origins.retain(|origin| Url::parse(origin).is_ok_and(|url| site_of(&url) == login.site));
    let own = instance.browser.cookies().await?.into_iter().filter(|cookie| login.owns_cookie(cookie));
    instance.browser.set_cookies(&own.map(|cookie| Cookie { expires: 1.0, ..cookie }).collect::<Vec<_>>()).await;
    for origin in &login.origins {
        origin_data(instance, origin, Some(&OriginData::default())).await?;
    }
    instance.save_cookies().await?;
    profile.change_logins(|logins| logins.retain(|known| known.site != login.site))
}

/// Derives one login per site from the cookies and origins of an export that lists no logins.
fn infer_logins(cookies: &[Cookie], origins: &[OriginStorage]) -> Vec<Login> {
    let hosts = cookies.iter().map(|cookie| format!("https://{}", cookie.domain.trim_start_matches('.')));
    let mut sites = BTreeMap::<_, Vec<Url>>::new();
    for url in
        origins.iter().map(|storage| storage.origin.clone()).chain(hosts).filter_map(|text| Url::parse(&text).ok())
    {
        sites.entry(site_of(&url)).or_default().push(url);
    }
    sites
        .values()
        .map(|urls| Login::new(&urls[0], urls.iter().map(|url| url.origin().ascii_serialization()).collect()))
        .collect()
}

async fn origin_data(instance: &Instance, origin: &str, new: Option<&OriginData>) -> Result<OriginData> {
    if new.is_some() {
        profile(instance)?.change_tokens(|tokens| drop(tokens.pages.remove(origin)))?;
    }
    let tab = instance.new_tab().await?;
    let data = tab.origin_data(origin, new).await;
    tab.close().await;
    data
}

fn profile(instance: &Instance) -> Result<&Profile> {
    instance.profile.as_ref().ok_or_else(|| Error::new(Code::Usage, "logins are kept only in tap's own profiles"))
}

fn find(profile: &Profile, site: &str) -> Result<Login> {
    profile.logins()?.into_iter().find(|login| login.site == site).ok_or_else(|| {
        Error::new(Code::Usage, format!("the profile {} has no login for {site}", profile.name))
            .hint("`tap login status` lists them.")
    })
}
