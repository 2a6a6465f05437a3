//! What the demo's shop holds.

/// Each product's name, price in cents, stock, material and weight in grams.
const PRODUCTS: [(&str, u32, u32, &str, u32); 12] = [
    ("Brass ship's bell", 8400, 12, "Brass", 1800),
    ("Manila rope, 30 m", 4650, 140, "Manila", 3200),
    ("Storm lantern", 2995, 37, "Tinned steel", 520),
    ("Folding anchor", 5800, 21, "Galvanised steel", 4000),
    ("Tide tables", 990, 260, "Paper", 150),
    ("Oilskin jacket", 12900, 8, "Waxed cotton", 1300),
    ("Brass compass", 7200, 15, "Brass", 340),
    ("Ash oars, a pair", 9600, 6, "Ash", 2900),
    ("Pine tar, 1 l", 1450, 88, "Pine", 1100),
    ("Rigging knife", 3300, 42, "Stainless steel", 160),
    ("Signal flags", 11200, 4, "Nylon", 900),
    ("Rope fender", 2400, 53, "Coir", 2100),
];
/// Each order's number, customer, total in cents and status, newest first.
pub const ORDERS: [(u32, &str, u32, &str); 9] = [
    (1049, "Harbour office", 16800, "open"),
    (1048, "Sailing school", 41850, "shipped"),
    (1047, "Ferry company", 5990, "open"),
    (1046, "Rowing club", 28800, "shipped"),
    (1045, "Lifeboat station", 22400, "refunded"),
    (1044, "Boatyard", 8700, "shipped"),
    (1043, "Fish market", 2995, "shipped"),
    (1042, "Lighthouse museum", 15600, "open"),
    (1041, "Canal trust", 9300, "shipped"),
];
const FIRST_ID: usize = 101;
/// The products that a sale makes cheaper, by their place in the list.
const ON_SALE: [usize; 2] = [2, 5];

pub struct Product {
    pub id: usize,
    pub name: String,
    pub cents: u32,
    pub stock: u32,
    /// Its material and its weight in grams. A product that a user has added has none.
    pub details: Option<(&'static str, u32)>,
}

pub struct Shop {
    pub products: Vec<Product>,
    pub is_redesigned: bool,
}

impl Shop {
    pub fn new() -> Self {
        let product = |(id, (name, cents, stock, material, grams)): (usize, (&str, _, _, _, _))| Product {
            id,
            name: name.into(),
            cents,
            stock,
            details: Some((material, grams)),
        };
        Self { products: (FIRST_ID..).zip(PRODUCTS).map(product).collect(), is_redesigned: false }
    }

    /// Adds a product from a form's fields. Returns its id, or the message for the form.
    pub fn add(&mut self, name: &str, price: &str) -> Result<usize, &'static str> {
        let (id, name) = (FIRST_ID + self.products.len(), name.trim());
        if name.is_empty() {
            return Err("A name is required.");
        }
        if self.products.iter().any(|product| product.name.eq_ignore_ascii_case(name)) {
            return Err("A product with this name already exists.");
        }
        let price = price.trim().parse::<f64>().ok().filter(|price| (0.01..1e6).contains(price));
        let cents = (price.ok_or("The price must be a number above 0.")? * 100.0).round() as u32;
        self.products.push(Product { id, name: name.into(), cents, stock: 10, details: None });
        Ok(id)
    }

    pub fn hold_sale(&mut self) {
        for place in ON_SALE {
            self.products[place].cents = self.products[place].cents * 4 / 5;
        }
    }
}
