package detect

// cueWords are whole words, in lower case. A star stands for any letters, and an underscore for a space.
var cueWords = map[cue]string{
	cardCue: `card cards cardn* cardholder creditcard* debitcard* bankcard* credit debit cc ccn ccnum* pan visa mastercard
		amex american_express maestro diners jcb unionpay rupay discover cvv cvc
		*karte *karten* kreditk* carte cartes cb tarjeta* carta cartão cartao *kaart *kaartnummer karta karty kartę kartu
		kart kartı* *kortet kort *kortnummer *kortti* *kortin *kártya* cardul thẻ карт* κάρτα* بطاق* البطاق* کارت כרטיס
		कार्ड บัตร カード クレジット クレカ 卡 카드`,

	payCue: `pay paid paying payment payments charge charged billed billing refund*`,

	ibanCue: `iban* *iban bank* account acct *konto* compte rib cuenta conto conta *rekening* tili* sepa transfer* wire
		überweis* virement bonifico счет счёт рахун* 账户 帳戶 账号 口座 계좌`,

	emailCue: `email* mail mailto courriel correo почт* メール 邮箱 郵箱 이메일`,

	phoneCue: `*phone phones phoned phonen* phoneno tel tél tele telef* teléf* teleph* téléph* telemóvel tlf tfno tlfn ph mob
		mobil* móvil movil móvel cell cellul* celular* cel gsm msisdn fax* telefax landline hotline helpline whatsapp* viber
		wechat sms call calls called calling callback dial ring_me ring_us text texted reach reached reachable contact* my_number
		my_new_number his_number her_number their_number our_number your_number this_number my_no
		handy* *rufnummer *ruf rufe rufen anruf* festnetz* erreich* kontakt* durchwahl meine_nummer
		portable appel* rappel* joindre joignable mon_numéro llam* lláma* contáct* mi_número chiam* contatt* mio_numero
		ligue ligar contato meu_número bel bellen bereik* mijn_nummer zadzwo* komórk* puhelin* soita ringa cep_tel* hp
		điện_thoại sđt мой_номер тел телефон* моб* *звон* дзвон* τηλ* κινητό هاتف* الهاتف جوال* موبايل اتصل تلفن טלפון נייד
		फोन फ़ोन मोबाइल โทร เบอร์ 電話 电话 手机 手機 携帯 連絡 联系 聯絡 致电 拨打 传真 傳真 전화 휴대폰 핸드폰 연락`,

	otherCue: `order* purchase* invoice* receipt track* parcel package shipment consignment waybill awb ups fedex dhl usps ref
		reference* booking confirmation reservation ticket* case claim policy serial sku isbn ean upc gtin barcode imei
		id uid txn transaction* po item product part model version build code pin pincode otp zip zipcode postcode postal plz
		ssn social_security passport licen* tax vat ein routing member* coupon voucher ip timestamp epoch total amount
		price balance cost costs population quantity duration customer_n* client_n*
		*bestell* auftrag* rechnung* sendung* *paket* kundennummer artikel* referenz* buchung* betrag steuer*
		commande facture suivi colis référence dossier montant siret pedido factura fatura seguimiento rastre* referencia
		importe código cep cpf cnpj dni ordine fattura spedizione codice factuur* zamówieni* faktur* przesył* sipariş*
		заказ* накладн* инн 订单 訂單 单号 單號 快递 发票 编号 金额 注文 追跡 伝票 請求 주문 송장`,
}
