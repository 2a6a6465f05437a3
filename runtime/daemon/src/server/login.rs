//! Logins in our own profiles: made at a window, moved between machines, and forgotten.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tap_base::{Code, Error, Result};
use tap_net::{Cookie, site_of};
use url::Url;

use super::instance::Instance;
use super::lease::Lease;
use crate::profile::{Item, Storage};
use crate::{Login, LoginExport, Profile};

type Items = BTreeMap<String, String>;

/// How often the cookies are looked at for those that a script has set.
const LOOK: Duration = Duration::from_millis(250);

/// Waits until the user's tab has closed. Closing the window drops some cookies, so they are saved whenever a page may
/// have set one.
pub async fn watch(lease: &Lease) -> Result<()> {
    loop {
        let tab = lease.tab();
        let stirred = tab.map(|it| it.next_cookie_change());
        lease.instance.save_cookies().await?;
        match (tab, stirred) {
            (Some(tab), _) if !tab.is_open() => return Ok(()),
            (_, Some(stirred)) => _ = tokio::time::timeout(LOOK, stirred).await,
            _ => tokio::time::sleep(LOOK / 10).await,
        }
    }
}

/// Gives the login that the user has made, which is remembered only when the caller has checked it.
pub async fn finish(lease: &Lease, url: &Url) -> Result<Login> {
    lease.instance.save_cookies().await?;
    Ok(Login::new(url, lease.tab().map(|it| it.origins()).unwrap_or_default()))
}

/// One site's login, or with no site, the whole profile's.
pub async fn export(instance: &Instance, site: Option<&str>) -> Result<LoginExport> {
    let logins = match site {
        Some(site) => vec![find(profile(instance)?, site)?],
        None => profile(instance)?.logins()?,
    };
    let mut cookies = instance.browser.cookies().await?;
    cookies.retain(|cookie| site.is_none() || logins.iter().any(|it| it.has(cookie)));
    let mut origins = vec![];
    for origin in logins.iter().flat_map(|it| &it.origins).collect::<BTreeSet<_>>() {
        let items = local_storage(instance, origin, None).await?;
        let local_storage = items.into_iter().map(|(name, value)| Item { name, value }).collect();
        origins.push(Storage { origin: origin.clone(), local_storage });
    }
    Ok(LoginExport { logins, cookies, origins })
}

/// Gives the number of cookies that the browser refused.
pub async fn import(instance: &Instance, LoginExport { mut logins, cookies, origins }: LoginExport) -> Result<usize> {
    let profile = profile(instance)?;
    if logins.is_empty() {
        logins = implied(&cookies, &origins);
    }
    let refused = instance.browser.set_cookies(&cookies).await;
    for Storage { origin, local_storage: items } in origins {
        local_storage(instance, &origin, Some(&items.into_iter().map(|it| (it.name, it.value)).collect())).await?;
    }
    instance.secure_cookies().await?;
    logins.into_iter().try_for_each(|login| profile.remember(login)).map(|()| refused)
}

/// Removes the site's own cookies and local storage. Those of a service that it signs in through may serve others.
pub async fn forget(instance: &Instance, site: &str) -> Result<()> {
    let profile = profile(instance)?;
    let mut login = find(profile, site)?;
    login.origins.retain(|it| Url::parse(it).is_ok_and(|url| site_of(&url) == login.site));
    let own = instance.browser.cookies().await?.into_iter().filter(|it| login.has(it));
    instance.browser.set_cookies(&own.map(|it| Cookie { expires: 1.0, ..it }).collect::<Vec<_>>()).await;
    for origin in &login.origins {
        local_storage(instance, origin, Some(&Items::new())).await?;
    }
    instance.secure_cookies().await?;
    profile.change_logins(|logins| logins.retain(|it| it.site != login.site))
}

/// The sites of a bundle that names none.
fn implied(cookies: &[Cookie], origins: &[Storage]) -> Vec<Login> {
    let hosts = cookies.iter().map(|it| format!("https://{}", it.domain.trim_start_matches('.')));
    let mut sites = BTreeMap::<_, Vec<Url>>::new();
    for url in origins.iter().map(|it| it.origin.clone()).chain(hosts).filter_map(|it| Url::parse(&it).ok()) {
        sites.entry(site_of(&url)).or_default().push(url);
    }
    sites
        .values()
        .map(|urls| Login::new(&urls[0], urls.iter().map(|it| it.origin().ascii_serialization()).collect()))
        .collect()
}

async fn local_storage(instance: &Instance, origin: &str, new: Option<&Items>) -> Result<Items> {
    let tab = instance.new_tab().await?;
    let items = tab.local_storage(origin, new).await;
    tab.close().await;
    items
}

fn profile(instance: &Instance) -> Result<&Profile> {
    instance.profile.as_ref().ok_or_else(|| Error::new(Code::Usage, "logins are kept only in tap's own profiles"))
}

fn find(profile: &Profile, site: &str) -> Result<Login> {
    profile.logins()?.into_iter().find(|it| it.site == site).ok_or_else(|| {
        Error::new(Code::Usage, format!("the profile {} has no login for {site}", profile.name))
            .hint("`tap login status` lists them.")
    })
}
